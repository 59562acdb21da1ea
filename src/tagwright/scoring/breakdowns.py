"""Group-bys on the table of outcomes, or on a `Tally` of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from tagwright.corpus import Kind
from tagwright.scoring.counts import Counts, ratio
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.judging import Judgement
from tagwright.scoring.outcomes import NOTHING
from tagwright.scoring.statistics import Spread, f1_interval, verdict

_EXAMPLE_WORDS = 4
_FEWEST_IN_WEAKEST_SLICE = 20
_TP, _FP, _FN = pl.col("tp"), pl.col("fp"), pl.col("fn")
_SUMS = pl.col("tp", "fp", "fn").sum()
# Whether right or wrong, and whichever sides it has, a row weighs this much.
WEIGHT = pl.max_horizontal("tp", "fp", "fn")
WHOLE_STRENGTH = pl.col("strength").floor().cast(pl.Int64, strict=False)


@dataclass(frozen=True)
class SafeStrength:
    """The strength of the strongest wrong decision (None if none was), and the decisions above it."""

    strength: float | None
    decisions: int
    share: float | None


def _ratio(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return pl.when(whole > 0).then(part / whole)


def with_ratios(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.with_columns(
        support=_TP + _FN,
        precision=_ratio(_TP, _TP + _FP),
        recall=_ratio(_TP, _TP + _FN),
        f1=_ratio(2 * _TP, 2 * _TP + _FP + _FN),
    )


def _in_order(column: str, labels: list[str]) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(labels))


def label_spreads(judgement: Judgement, labels: Iterable[str]) -> dict[str, Spread]:
    units, (sentence, _) = judgement.units, judgement.clusters
    weight = np.ones(len(sentence)) if units.weight is None else units.weight
    rows = pl.DataFrame(
        {"sentence": sentence, "tp": weight * units.correct, "errors": weight * ~units.correct}
    )
    predicted = rows.with_columns(label=units.predicted).filter(pl.col("errors") > 0)
    both = pl.concat([rows.with_columns(label=units.gold), predicted])
    sums = both.group_by("label", "sentence").agg(pl.col("tp", "errors").sum()).sort("sentence")
    by_code = sums.partition_by("label", as_dict=True)
    code_of = {name: code for code, name in enumerate(units.names)}
    counts = {label: by_code[code_of[label],].select("tp", "errors").to_numpy().T for label in labels}
    return {label: Spread.of(tp, tp + errors) for label, (tp, errors) in counts.items()}


def label_intervals(
    spreads: Mapping[str, Spread], labels: Mapping[str, Counts], reliable: float
) -> pl.DataFrame:
    found = []
    for label, counts in labels.items():
        interval = f1_interval(spreads[label]) or (0, 1)
        found.append(
            (
                label,
                counts.support,
                counts.f1,
                *interval,
                verdict(interval, counts.support + counts.fp, reliable),
            )
        )
    columns = ["label", "support", "f1", "low", "high", "verdict"]
    return pl.DataFrame(found, columns, orient="row", infer_schema_length=None)


def confusion_cells(outcomes: pl.DataFrame) -> pl.DataFrame:
    """A row per `gold` and `predicted` label that meet, with their `count`.

    Spans meet only if their boundaries agree, so that the diagonal holds the true positives.
    """
    rows = outcomes.select("gold", "predicted", "count", apart=pl.col("outcome").str.ends_with("boundary"))
    apart = rows.filter("apart")
    sides = [apart.with_columns(pl.lit(None, pl.String).alias(side)) for side in ("gold", "predicted")]
    rows = pl.concat([rows.filter(~pl.col("apart")), *sides])
    cells = rows.group_by("gold", "predicted").agg(pl.col("count").sum())
    return cells.with_columns(pl.col("gold", "predicted").fill_null(NOTHING)).sort("gold", "predicted")


def confusion_matrix(outcomes: pl.DataFrame, labels: list[str]) -> pl.DataFrame:
    cells = confusion_cells(outcomes)
    met = {*cells["gold"], *cells["predicted"]}
    labels = [*labels, *sorted(met - set(labels), key=lambda label: (label == NOTHING, label))]
    places = cells.select(_in_order(side, labels).to_physical() for side in ("gold", "predicted"))
    counts = cells["count"].to_numpy()
    matrix = np.zeros((len(labels), len(labels)), counts.dtype)
    matrix[places["gold"].to_numpy(), places["predicted"].to_numpy()] = counts
    heading = "gold \\ predicted"
    corner = pl.Series(heading + " " * (heading in labels), labels, pl.String)
    return pl.DataFrame([corner, *(pl.Series(label, matrix[:, at]) for at, label in enumerate(labels))])


def commonest_confusions(wrong: pl.DataFrame, limit: int | None) -> pl.DataFrame:
    keys = ["gold", "predicted", "outcome"]
    wrong = wrong.with_columns(pl.col("gold", "predicted").fill_null(NOTHING))
    if "text" not in wrong.columns:
        found = wrong.group_by(keys).agg(pl.col("count").sum())
    else:
        words = wrong.sort("rows", "text", descending=[True, False])
        examples = pl.format("{} ({})", "text", "rows").head(_EXAMPLE_WORDS).str.join(", ")
        found = words.group_by(keys).agg(pl.col("count").sum(), words=examples)
    return found.sort("count", *keys, descending=[True, False, False, False])[:limit]


def labels_by_known(outcomes: pl.DataFrame, labels: list[str]) -> pl.DataFrame:
    gold = outcomes.select("known", "tp", _FP * 0, "fn", label="gold")
    predicted = outcomes.select("known", _TP * 0, "fp", _FN * 0, label="predicted")
    counts = pl.concat([gold, predicted]).filter(WEIGHT > 0).group_by("label", "known").agg(_SUMS)
    counts = counts.sort(_in_order("label", labels), ~pl.col("known"))
    words = pl.when("known").then(pl.lit("known")).otherwise(pl.lit("unknown"))
    return with_ratios(counts.select("label", words.alias("words"), "tp", "fp", "fn"))


def _banded(value: pl.Expr, starts: list[int]) -> pl.Expr:
    """Whole numbers in bands such as `2-4`, which sort as numbers do."""
    names = [str(a) if a == b - 1 else f"{a}-{b - 1}" for a, b in pairwise(starts)]
    band = pl.sum_horizontal(value >= start for start in starts[1:])
    names.append(f"{starts[-1]}+")
    return band.replace_strict(dict(enumerate(names)), return_dtype=pl.Enum(names))


def _shapes(texts: pl.Series) -> pl.Expr:
    patterns = {
        "with digits": r"\d",
        "no letters": r"^\PL*$",
        "lower case": r"^[^\p{Lu}\p{Lt}]*\p{Ll}[^\p{Lu}\p{Lt}]*$",
        "upper case": r"^\P{Ll}*\p{Lu}\P{Ll}*\p{Lu}\P{Ll}*$",
        "capitalised": r"^\PL*[\p{Lu}\p{Lt}]",
        "mixed case": r"\p{Lu}",
        "no case": "",
    }
    distinct = texts.unique().alias("text")
    matches = (pl.when(pl.col("text").str.contains(p)).then(pl.lit(name)) for name, p in patterns.items())
    return pl.col("text").replace_strict(
        distinct, distinct.to_frame().select(pl.coalesce(matches)).to_series()
    )


def slice_values(outcomes: pl.DataFrame, gold: Labelling, kind: Kind) -> dict[str, pl.Expr]:
    """For each way of slicing that these outcomes allow, the expression for a row's value."""
    ways = {}
    if "frequency" in outcomes.columns:
        ways["training frequency"] = _banded(pl.col("frequency"), [0, 1, 2, 5, 20, 100])
    if "text" in outcomes.columns and len(outcomes):
        ways["word shape"] = _shapes(outcomes["text"])
    if kind == "spans":
        ways["span length"] = _banded(pl.col("end") - pl.col("start"), [1, 2, 3, 4])
    if gold.sized:
        lengths = pl.lit(pl.Series(np.diff(gold.bounds))).gather(pl.col("sentence"))
        ways["sentence length"] = _banded(lengths, [1, 6, 11, 21, 41])
    if gold.corpus is not None and len(gold.corpus.documents) > 1:
        ways["document"] = pl.col("document")
    return ways


def slices(outcomes: pl.DataFrame, gold: Labelling, kind: Kind) -> pl.DataFrame:
    """A row per `slice` and `value`. `weakest` marks a slice's lowest score that has enough cases."""
    parts = [
        outcomes.with_columns(value=value)
        .group_by("value")
        .agg(_SUMS)
        .sort("value")
        .select(pl.lit(name).alias("slice"), pl.col("value").cast(pl.String), "tp", "fp", "fn")
        for name, value in slice_values(outcomes, gold, kind).items()
    ]
    measure = "accuracy" if kind == "tags" else "f1"
    table = with_ratios(pl.concat(parts)).with_columns(accuracy="recall")
    telling = pl.when(pl.col("support") >= _FEWEST_IN_WEAKEST_SLICE).then(measure)
    weakest = ((telling == telling.min()) & (telling < telling.max())).over("slice").fill_null(False)
    ratios = ["accuracy"] if kind == "tags" else ["precision", "recall", "f1"]
    return table.select("slice", "value", "support", *ratios, weakest=weakest)


def targets(outcomes: pl.DataFrame, baseline: pl.DataFrame | None) -> pl.DataFrame:
    def per_target(rows: pl.DataFrame) -> pl.DataFrame:
        return with_ratios(rows.group_by(pl.col("target").fill_null(NOTHING)).agg(_SUMS))

    table = per_target(outcomes).select(
        "target", "support", _TP.alias("correct"), "precision", "recall", "f1"
    )
    if baseline is not None:
        table = table.join(per_target(baseline).select("target", baseline="f1"), on="target", how="left")
        base = pl.col("baseline")
        table = table.with_columns(error_reduction=_ratio(pl.col("f1") - base, 1 - base))
    return table.sort("support", "target", descending=[True, False])


def _use_and_accuracy(decisions: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    table = decisions.group_by(key).agg(decisions=pl.col("count").sum(), correct=_TP.sum())
    used = pl.col("decisions")
    return table.with_columns(share=used / used.sum(), accuracy=pl.col("correct") / used)


def by_rule_kind(decisions: pl.DataFrame) -> pl.DataFrame:
    table = _use_and_accuracy(decisions, pl.col("rule_kind").cast(pl.String))
    return table.sort("decisions", "rule_kind", descending=[True, False])


def by_strength(decisions: pl.DataFrame) -> pl.DataFrame:
    return _use_and_accuracy(decisions, WHOLE_STRENGTH).sort("strength", descending=True, nulls_last=True)


def safe_strength(decisions: pl.DataFrame) -> SafeStrength:
    strongest = decisions.select(pl.col("strength").filter(pl.col("outcome") != "correct").max()).item()
    stronger = pl.col("strength").is_not_null() if strongest is None else pl.col("strength") > strongest
    above, total = (int(rows["rows"].sum()) for rows in (decisions.filter(stronger), decisions))
    return SafeStrength(strongest, above, ratio(above, total))
