"""`tagwright score`."""

from dataclasses import replace

from tagwright import scoring
from tagwright.cli.judging import DEFAULT_JUDGING, DEFAULT_SHOWING, Judging, Models, Showing, note_layers
from tagwright.cli.options import DEFAULT_READING, Reading
from tagwright.corpus import Corpus
from tagwright.scoring.scorer import RESAMPLES, short_names


def score(
    gold: str,
    /,
    *predicted: str,
    models: Models = (),
    train: str | None = None,
    predicted_layer: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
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
    showing.check([gold, *predicted, train, reading.key])
    layers = [judging.layer, predicted_layer]
    truth = reading.read(gold, layers)
    # The key holds gold's answers: read with the other files, it would make them all right.
    others = replace(reading, key=None)
    outputs = [others.read(path, layers) for path in predicted]
    outputs += [_tagged(truth, name, showing) for name in models]
    result = scoring.score(
        truth,
        *outputs,
        predicted_layer=predicted_layer,
        train=None if train is None else others.read(train, layers),
        names=short_names([*predicted, *models]) or None,
        resamples=resamples,
        seed=seed,
        **judging.keywords(),
    )
    note_layers([("gold", result[0].gold), *((one.name, one.judgement.side) for one in result.systems)])
    showing.emit(result, result)


def _tagged(corpus: Corpus, name: str, showing: Showing) -> Corpus:
    from tagwright.taggers import load

    model = load(name)
    # Which rule decided is the point of a rule list; elsewhere evidence is costly, and waits to be asked for.
    has_rules = model.engine != "crf" and model.lexicon is not None
    return model.tag(corpus, evidence=showing.uses_evidence or (has_rules and not showing.json))
