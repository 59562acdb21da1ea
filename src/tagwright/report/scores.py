"""A score in words and tables: calm by default, with further parts on request."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple, fields, replace
from typing import Any

import polars as pl

from tagwright.report.tables import Block, Table, lay_out, percent
from tagwright.scoring import Average, Counts, MistakeFilter, Pair, Scores, SystemScore
from tagwright.scoring.outcomes import NOTHING
from tagwright.scoring.statistics import RELIABLE_F1
from tagwright.wording import NOUNS, amount, counted

MISTAKES_SHOWN = 20
# With more senses or targets than this, their tables wait to be asked for.
_FEW = 15
_COUNT_COLUMNS = ("support", "tp", "fp", "fn", "precision", "recall", "f1")


def render_scores(
    scores: Scores,
    style: str = "text",
    *,
    show: Iterable[str] = (),
    mistakes: MistakeFilter | None = None,
    notes: bool = True,
) -> str:
    """What `tagwright score` prints. `show` names further parts; in CSV they replace the usual table."""
    show = [show] if isinstance(show, str) else list(show)
    wanted = mistakes or MistakeFilter()
    if style == "csv":
        return lay_out(_merged_tables(scores, show, wanted), style)
    blocks = [*_blocks(scores, show, wanted), "", *(scores.notes if notes else ()), scores.signature]
    return lay_out(blocks, style)


def render_folds(scores: Scores, folds: Mapping[str, Any], style: str = "text", **options: Any) -> str:
    """A cross-validation: the folds' own figures, then the score of all their predictions together."""
    pooled = render_scores(scores, style, **options)
    if style == "csv":
        return pooled
    rows = [(str(number), value) for number, value in enumerate(folds["folds"], 1)]
    rows += [("mean", folds["mean"]), ("standard deviation", folds["standard_deviation"])]
    table = Table(f"Folds, split by {folds['split_by']}", ("fold", folds["measure"]), rows, footer=2)
    return f"{lay_out([table], style)}\n\n{pooled}"


def _blocks(scores: Scores, show: list[str], mistakes: MistakeFilter) -> Iterator[Block]:
    alone = len(scores.systems) == 1
    if not alone:
        yield from _comparison(scores)
    for system in scores.ranking:
        parts = scores.parts([*show, *_usual_parts(system)] if alone else show, system)
        if parts:
            yield from ("", *headline(scores, system))
        for part in parts:
            yield from _part(scores, system, part, mistakes)


def _usual_parts(system: SystemScore) -> list[str]:
    parts = ["labels", *["evidence"] * system.has_evidence]
    if system.kind != "senses":
        return parts
    several_targets = 1 < system.units.columns["target"].n_unique() <= _FEW
    return parts + ["targets"] * several_targets + ["confusion"] * (len(system.labels) <= _FEW)


def _merged_tables(scores: Scores, show: list[str], mistakes: MistakeFilter) -> Iterator[Block]:
    """One table per part, for all systems: a program that reads CSV wants one heading."""
    merged: dict[tuple[str, ...], list[tuple[object, ...]]] = {}
    for system in scores.systems:
        for part in scores.parts(show or ["labels"], system):
            for block in _part(scores, system, part, mistakes):
                if isinstance(block, Table):
                    rows = merged.setdefault(("system", *block.columns), [])
                    rows += [(system.name, *row) for row in block.rows]
    return (Table("", columns, rows) for columns, rows in merged.items())


def headline(scores: Scores, system: SystemScore) -> Iterator[str]:
    micro = system.micro
    within = ""
    if system.interval is not None:
        within = " (95 % interval {:.2f} to {:.2f})".format(*(100 * edge for edge in system.interval))
    judged = counted(micro.support, NOUNS[system.kind])
    yield f"{system.name}{f' on {scores.layer}' if scores.layer else ''}: {judged}"
    if system.kind == "tags" or (system.kind == "senses" and micro.fp == micro.fn):
        yield f"Accuracy {percent(system.accuracy)}{within}, {amount(micro.tp)} correct"
    else:
        ratios = f"precision {percent(micro.precision)}, recall {percent(micro.recall)}"
        yield f"F1 {percent(micro.f1)}{within}, {ratios}"
    if system.kind == "senses" and (unanswered := system.errors["missed"]):
        yield f"Unanswered: {unanswered:,}"
    if system.training is not None and system.kind != "senses":
        yield _known_and_unknown(system)
    if baseline := system.baseline:
        yield (
            f"Most-frequent-label baseline {percent(baseline.score)}, "
            f"error reduction {percent(baseline.error_reduction)}"
        )


def _known_and_unknown(system: SystemScore) -> str:
    def figure(known: bool) -> str:
        support = (system.counts_on(known=known) or Counts()).support
        return f"{percent(score_on(system, known=known))} ({amount(support)})"

    known, unknown = figure(True), figure(False)
    if system.kind == "spans":
        return f"F1 on spans of known words {known}, with an unknown word {unknown}"
    return f"Known words {known}, unknown words {unknown}"


def score_on(system: SystemScore, *, known: bool) -> float | None:
    counts = system.counts_on(known=known) or Counts()
    return counts.recall if system.kind == "tags" else counts.f1


def _comparison(scores: Scores) -> Iterator[Block]:
    ratios = ["recall"] if scores.kind == "tags" else ["precision", "recall", "f1"]
    headings = ["accuracy"] if scores.kind == "tags" else ["correct", *ratios]
    trained = any(system.training for system in scores.systems)
    rows = []
    for system in scores.ranking:
        rank = 1 + sum((other.headline or 0) > (system.headline or 0) for other in scores.systems)
        figures = [system.micro.tp] * (scores.kind != "tags") + [getattr(system.micro, key) for key in ratios]
        split = [score_on(system, known=flag) for flag in (True, False) if trained]
        base = [system.baseline and system.baseline.error_reduction] * trained
        rows.append((rank, system.name, *figures, *(system.interval or (None, None)), *split, *base))
    columns = ["rank", "system", *headings, "low", "high", *["known", "unknown", "error_reduction"] * trained]
    yield Table(f"Ranking{f' on {scores.layer}' if scores.layer else ''}, with 95 % intervals", columns, rows)
    title = "Paired permutation test over sentences; what the better system fixes and breaks"
    yield Table(title, [field.name for field in fields(Pair)], [*map(astuple, scores.pairs)])
    if scores.kind == "spans":
        repairs = [(system.name, system.repairs or {}) for system in scores.ranking]
        listed = ", ".join(
            f"{counts['predicted']:,} in {name}" for name, counts in repairs if counts["predicted"]
        )
        in_gold = repairs[0][1]["gold"]
        yield f"{_repair_word(scores.systems[0])}: {in_gold:,} in gold, {listed or '0 in predicted'}"


def _repair_word(system: SystemScore) -> str:
    discard = system.judgement.reference.settings.repair == "discard"
    return "Ill-formed spans discarded" if discard else "Ill-formed spans repaired"


def _count_row(name: str, counts: Counts | Average) -> tuple[object, ...]:
    figures = counts.to_dict()
    return (name, *(figures[column] for column in _COUNT_COLUMNS))


def _labels(system: SystemScore) -> Iterator[Block]:
    averages = [(f"{name} average", getattr(system, name)) for name in ("micro", "macro", "weighted")]
    rows = [_count_row(*item) for item in (*system.labels.items(), *averages)]
    yield Table("", ("label", *_COUNT_COLUMNS), rows, footer=len(averages))
    if repairs := system.repairs:
        yield "Errors: " + ", ".join(f"{count:,} {name}" for name, count in system.errors.items())
        if (tokens := system.tokens) is not None:
            yield (
                f"Per token: accuracy {percent(tokens.accuracy)}, precision {percent(tokens.precision)}, "
                f"recall {percent(tokens.recall)}, F1 {percent(tokens.f1)} "
                f"(TP {tokens.tp:,}, FP {tokens.fp:,}, FN {tokens.fn:,}, TN {tokens.tn:,})"
            )
        yield f"{_repair_word(system)}: {repairs['gold']:,} in gold, {repairs['predicted']:,} in predicted"


def _intervals(system: SystemScore) -> Iterator[Block]:
    title = f"95 % intervals of F1; reliable means surely {100 * RELIABLE_F1:.0f} or more"
    yield Table.of(title, system.intervals())


def _baseline(system: SystemScore) -> Iterator[Block]:
    yield from (
        replace(t, title="The baseline") for t in _labels(system.require_baseline()) if isinstance(t, Table)
    )


def _known(system: SystemScore) -> Iterator[Block]:
    yield Table.of("Known and unknown words", system.by_known().select("label", "words", *_COUNT_COLUMNS))


def _modes(system: SystemScore) -> Iterator[Block]:
    rows = [_count_row(*item) for item in system.modes.items()]
    yield Table("Ways of matching (SemEval-2013)", ("mode", *_COUNT_COLUMNS), rows)


def _targets(system: SystemScore) -> Iterator[Block]:
    yield Table.of("Target words", system.targets())


def _confusion(system: SystemScore) -> Iterator[Block]:
    yield Table.of("Confusion matrix: rows are gold, columns predicted", system.confusion(), verbatim=True)


def _confusions(system: SystemScore) -> Iterator[Block]:
    yield Table.of("Commonest confusions", system.confusions())


def _slices(system: SystemScore) -> Iterator[Block]:
    slices = system.slices()
    by_document = pl.col("slice") == "document"
    documents = slices.filter(by_document).sort(
        "weakest", system.measure, descending=[True, False], nulls_last=True
    )
    yield Table.of("Slices", pl.concat([slices.filter(~by_document), documents.head(_FEW)]))
    if len(documents) > _FEW:
        yield f"Those are the {_FEW} weakest of {len(documents):,} documents; --json lists all."
    for row in slices.filter("weakest").sort(system.measure).head(1).iter_rows(named=True):
        yield f"Weakest of all: {row['slice']} {row['value']}, at {percent(row[system.measure])}."


def _evidence(system: SystemScore) -> Iterator[Block]:
    yield Table.of("By the kind of rule or evidence that decided", system.rules())
    yield Table.of("By strength, rounded down", system.strengths())
    safe = system.safe_strength()
    if safe.strength is None:
        yield "No decision that has a strength was wrong."
    else:
        yield (
            f"No rule erred above strength {safe.strength:.2f}; {safe.decisions:,} decisions "
            f"({percent(safe.share)}) are stronger."
        )
    if system.kind == "spans":
        yield "A decision here is a predicted span, with the rule of its first token. Misses are not counted."


def in_brackets(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows in context with a `place` to cite, and one `context` column if there are words."""
    has_lines = "line" in rows.columns and not rows["line"].has_nulls()
    rows = rows.with_columns(
        place=pl.format("line {}", "line") if has_lines else pl.format("sentence {}", pl.col("sentence") + 1)
    )
    if "left" not in rows.columns:
        return rows
    return rows.with_columns(context=pl.format("{} [{}] {}", "left", "text", "right").str.strip_chars())


def _cases(title: str, every: pl.DataFrame, limit: int, further: list[str]) -> Table:
    rows = in_brackets(every.head(limit)).with_columns(
        pl.col("gold", "predicted", *further).fill_null(NOTHING)
    )
    if "predicted_text" in rows.columns:
        moved = pl.col("outcome").str.ends_with("boundary")
        marked = pl.format("{} [{}]", "predicted", "predicted_text")
        rows = rows.with_columns(predicted=pl.when(moved).then(marked).otherwise("predicted"))
    columns = ["place", "gold", "predicted", *further, "context", "evidence"]
    shown = rows.select(column for column in columns if column in rows.columns)
    return Table.of(f"{title}: {len(rows):,} of {len(every):,}", shown)


_PARTS: dict[str, Callable[[SystemScore], Iterator[Block]]] = {
    "labels": _labels,
    "intervals": _intervals,
    "baseline": _baseline,
    "known": _known,
    "modes": _modes,
    "targets": _targets,
    "confusion": _confusion,
    "confusions": _confusions,
    "slices": _slices,
    "evidence": _evidence,
}


def _part(scores: Scores, system: SystemScore, part: str, mistakes: MistakeFilter) -> Iterator[Block]:
    limit = MISTAKES_SHOWN if mistakes.limit is None else mistakes.limit
    if part == "mistakes":
        every = system.mistakes(gold=mistakes.gold, predicted=mistakes.predicted, word=mistakes.word)
        yield _cases("Mistakes", every, limit, ["outcome"] if system.kind == "spans" else [])
    elif part == "changes":
        best = scores.ranking[0].name
        changes = scores.changes(system.name).rename({"other": "best system"})
        yield _cases(f"Changes from {best}", changes, limit, ["best system", "change"])
    else:
        yield from _PARTS[part](system)
