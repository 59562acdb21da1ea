"""Judging word senses as the Senseval and SemEval scorers do."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tagwright.errors import TagwrightError, quote
from tagwright.scoring.alignment import align
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.units import Settings, Units, label_outcomes, scored_names

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class JudgedSenses:
    units: Units
    left_out: int
    notes: list[str]


def some_of(names: list[str]) -> str:
    return ", ".join(map(quote, names[:_NAMES_SHOWN])) + (" ..." if len(names) > _NAMES_SHOWN else "")


def sense_table(side: Labelling, settings: Settings) -> pl.DataFrame:
    """A row per instance and sense, with `start`, `end`, `label`, `target` and `instance`."""
    if (table := side.details.table) is None:
        start = np.flatnonzero(side.labelled)
        labels = pl.Series(side.tags, dtype=pl.String).gather(side.codes[start])
        table = pl.DataFrame({"start": start, "end": start + 1, "label": labels})
        if side.corpus is not None:
            table = table.with_columns(target=side.corpus.words.gather(start))
    texts = [
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(pl.String).alias(name)
        for name in ("target", "instance")
    ]
    label = pl.col("label").replace(dict(settings.renames)) if settings.renames else pl.col("label")
    table = table.select(pl.col("start", "end").cast(pl.Int64), label, *texts)
    return table.unique(["start", "instance", "label"], maintain_order=True)


def has_ids(table: pl.DataFrame) -> bool:
    """Whether every instance has an id of its own."""
    ids = table["instance"]
    return not ids.has_nulls() and 0 < ids.n_unique() == table.n_unique(["instance", "start"])


def placed_answers(
    gold: Labelling, truth: pl.DataFrame, side: Labelling, settings: Settings
) -> tuple[pl.DataFrame, list[str]]:
    """A side's rows, with `start` as a gold token (null if there is none) and its own as `source`."""
    answers = sense_table(side, settings).with_columns(source="start")
    same_text = gold.corpus and side.corpus and gold.corpus.words.equals(side.corpus.words)
    is_key = side.corpus is not None and side.corpus.words.gather(answers["start"]).equals(
        answers["instance"]
    )
    if not same_text and has_ids(truth) and (has_ids(answers) or is_key):
        places = truth.select("instance", "start").unique("instance")
        answers = answers.drop("start").join(places, on="instance", how="left", maintain_order="left")
        return answers.unique(["instance", "label"], maintain_order=True), []
    cuts, notes = align(gold, side, by_position=settings.by_position)
    if cuts is not None:
        start, _ = cuts.in_gold_tokens(answers["start"].to_numpy(), answers["end"].to_numpy())
        answers = answers.with_columns(start=start)
    return answers, notes


def judge_senses(gold: Labelling, side: Labelling, settings: Settings) -> JudgedSenses:
    """A row per gold instance and answer. Any right sense earns the answer's share of its instance."""
    truth = sense_table(gold, settings)
    answers, notes = placed_answers(gold, truth, side, settings)
    answers = answers.drop_nulls("label")
    if truth["label"].null_count() == len(truth):
        raise TagwrightError("no instance has a right sense. Give the answers with --key.", *gold.place())
    strays = answers.filter(~pl.col("start").is_in(truth["start"].implode()).fill_null(False))
    if len(strays):
        names = (
            strays.select(pl.coalesce("instance", "target", "label")).to_series().unique(maintain_order=True)
        )
        if len(strays) == len(answers) and strays["start"].has_nulls():
            message = f"gold has none of its instances ({some_of(names.to_list())}). Check both files."
            raise TagwrightError(message, *side.place())
        notes.append(
            f"{strays['source'].n_unique():,} answers are for instances that gold does not have, and are not "
            f"scored: {some_of(names.to_list())}."
        )
    instances = truth.drop_nulls("label").group_by("start", maintain_order=True)
    keyed = instances.agg(pl.col("end", "target", "instance").first(), senses="label")
    rows = keyed.join(
        answers.select("start", "source", predicted="label"), "start", "left", maintain_order="left_right"
    )
    is_right = pl.col("senses").list.contains(pl.col("predicted"))
    rows = rows.with_columns(
        gold=pl.when(is_right).then("predicted").otherwise(pl.col("senses").list.first()),
        weight=1 / pl.len().over("start"),
    ).sort("start", maintain_order=True)
    if settings.labels is not None:
        rows = rows.filter(pl.any_horizontal(pl.col("gold", "predicted").is_in(list(settings.labels))))
    return JudgedSenses(_as_units(rows, settings), truth["start"].n_unique() - len(keyed), notes)


def _as_units(rows: pl.DataFrame, settings: Settings) -> Units:
    names = pl.concat([rows["gold"], rows["predicted"]]).drop_nulls().unique().sort()
    truth, guess = (
        rows[side].cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        for side in ("gold", "predicted")
    )
    return Units(
        names.to_list(),
        scored_names(names.to_list(), settings),
        truth,
        guess,
        label_outcomes(truth, guess),
        rows["start"].to_numpy(),
        rows["end"].to_numpy(),
        rows["source"].fill_null(-1).to_numpy(),
        rows["weight"].to_numpy() if (rows["weight"] < 1).any() else None,
        {
            "target": rows["target"],
            "instance": rows["instance"],
            "right_senses": rows["senses"].list.join(" "),
        },
    )
