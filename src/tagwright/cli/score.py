"""`tagwright score`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tagwright.cli.judging import DEFAULT_JUDGING, DEFAULT_SHOWING, Judging, Models, Showing, note_layers
from tagwright.cli.options import DEFAULT_READING, File, Reading, Scheduler
from tagwright.cli.output import working_on
from tagwright.scoring.scorer import RESAMPLES, short_names
from tagwright.workflows.cluster import cluster_at
from tagwright.workflows.scoring import score_inputs

if TYPE_CHECKING:
    from tagwright.taggers import Tagger


def score(
    gold: File,
    /,
    *predicted: File,
    models: Models = (),
    train: File | None = None,
    predicted_layer: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    scheduler: Scheduler = None,
    judging: Judging = DEFAULT_JUDGING,
    showing: Showing = DEFAULT_SHOWING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Score a model or any tagger's output against gold labels.

    Example: `tagwright score test.conllu -m ewt.model --show confusions`

    Parameters
    ----------
    gold
        The right labels. Alone, its last two columns are gold and predicted.
    predicted
        Taggers' outputs. Several are ranked, and tested against each other.
    models
        A model to run on the gold file's words: a file or a built-in name.
    train
        The training data, which defines known words and the baseline.
    predicted_layer
        The layer of the predicted files, by name or column number.
    resamples
        How many random swaps the significance test makes.
    seed
        The significance test's seed.
    """
    showing.check([*reading.sources(gold, *predicted, train), *models])
    layers = [judging.layer, predicted_layer]
    # The key holds gold's answers: read with the other files, it would make them all right.
    others = replace(reading, key=None)
    taggers = [*map(_load, models)]
    truth, outputs = reading.inputs(gold, layers), [others.inputs(path, layers) for path in predicted]
    training = None if train is None else others.read(train, layers)
    with working_on("Scoring", truth, *outputs), cluster_at(scheduler) as truth.cluster:
        result = score_inputs(
            truth,
            outputs,
            taggers,
            show=[*showing.parts, *["all"] * showing.saves],
            evidence=[_shows_evidence(tagger, showing) for tagger in taggers],
            predicted_layer=predicted_layer,
            train=training,
            names=short_names([*predicted, *models]) or None,
            resamples=resamples,
            seed=seed,
            **judging.keywords(),
        )
    note_layers([("gold", result[0].gold), *((one.name, one.judgement.side) for one in result.systems)])
    showing.emit(result, result)


def _load(name: str) -> "Tagger":
    from tagwright.taggers import load

    return load(name)


def _shows_evidence(model: "Tagger", showing: Showing) -> bool:
    """Which rule decided is the point of a rule list; elsewhere evidence is costly, and must be asked for."""
    has_rules = model.engine != "crf" and model.lexicon is not None
    return showing.uses_evidence or (has_rules and not showing.json)
