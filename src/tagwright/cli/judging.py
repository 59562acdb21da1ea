"""What `score`, `compare` and `cross-validate` share: options, and showing a result."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from tagwright import files
from tagwright.cli.options import File, Limit, listed, renames
from tagwright.cli.output import note
from tagwright.corpus import Kind
from tagwright.errors import TagwrightError
from tagwright.scoring import MistakeFilter, Scores
from tagwright.scoring.inputs import Labelling
from tagwright.scoring.layers import describe_layer
from tagwright.scoring.result import check_parts
from tagwright.scoring.units import Repair

Models = Annotated[Sequence[File], Parameter(name=["--model", "-m"])]
TableStyle = Literal["text", "markdown", "latex", "csv"]


@Parameter(name="*", group="Labels")
@dataclass(frozen=True, kw_only=True)
class Judging:
    layer: str | None = None
    """The layer, by name or column number."""

    kind: Kind | None = None
    """What the labels are, if they are misjudged."""

    scheme: str | None = None
    """IOB1, IOB2, IOE1, IOE2, BIOES, BILOU, BMES or IO; by default the tags tell."""

    repair: Repair = "conlleval"
    """What to do with ill-formed spans."""

    labels: Sequence[str] = ()
    """Only these labels, such as PER,LOC."""

    map: Sequence[str] = ()
    """Rename or merge labels on every side first, such as PERSON=PER,GPE=LOC."""

    by_position: bool = False
    """Accept words that differ, if there are as many of them."""

    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"labels": listed(self.labels) or None, "map": renames(self.map)}


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Showing:
    show: Sequence[str] = ()
    """More parts: intervals, baseline, known, modes, targets, confusion, confusions, slices, evidence,
    mistakes, changes, labels or all."""

    gold_label: str | None = None
    """List the mistakes on this gold label."""

    predicted_label: str | None = None
    """List the mistakes that gave this label."""

    word: str | None = None
    """List the mistakes on this word."""

    limit: Limit = None
    """How many mistakes to list: 20 by default, and all in JSON."""

    table: TableStyle = "text"
    """The style of the tables."""

    json: bool = False
    """Print JSON instead."""

    outcomes: File | None = None
    """Save a row per judged token, span or sense: .csv, .tsv, .xlsx, .jsonl or .parquet."""

    report: File | None = None
    """Write an HTML page on which every error can be traced to its cause."""

    @property
    def mistakes(self) -> MistakeFilter:
        return MistakeFilter(self.gold_label, self.predicted_label, self.word, self.limit)

    @property
    def parts(self) -> list[str]:
        filtered = any(value is not None for value in (self.gold_label, self.predicted_label, self.word))
        return listed(self.show) + ["mistakes"] * (filtered or (self.limit is not None and not self.show))

    @property
    def saves(self) -> bool:
        return self.outcomes is not None or self.report is not None

    @property
    def uses_evidence(self) -> bool:
        return self.saves or bool({"evidence", "mistakes", "all"} & set(self.parts))

    def check(self, inputs: Sequence[str]) -> None:
        """Refuse bad options before the work begins."""
        check_parts(self.parts)
        check_output(self.outcomes, inputs)
        if self.report is not None:
            files.check_output(self.report, inputs)
            # As in `score gold.tsv --report predicted.tsv`, where the page's name was forgotten.
            if Path(self.report).is_file() and Path(self.report).suffix.lower() not in (".html", ".htm"):
                raise TagwrightError(
                    "this is not a page, and would be lost. End the name in .html.", self.report
                )

    def emit(self, result: Any, scores: Scores) -> None:
        """Print `result`, whose figures are `scores`, and save the outcomes and the page."""
        for remark in scores.notes:
            note(remark)
        if self.json:
            printed = as_json(result.to_dict(self.parts, self.mistakes))
        else:
            printed = result.render(self.table, show=self.parts, mistakes=self.mistakes, notes=False)
        if self.outcomes is not None:
            from tagwright.report.frame_files import save_frame

            save_frame(scores.outcomes, self.outcomes)
        if self.report is not None:
            scores.report(self.report)
            note(f"Wrote {self.report}.")
        print(printed)


DEFAULT_JUDGING, DEFAULT_SHOWING = Judging(), Showing()


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2)


def check_output(path: str | None, inputs: Sequence[str]) -> None:
    if inputs.count(files.STANDARD_STREAM) > 1:
        raise TagwrightError("standard input can be read only once. Give the other inputs as files.")
    if path is not None:
        from tagwright.report.frame_files import table_format

        table_format(path)
        files.check_output(path, inputs)


def note_layers(roles: Iterable[tuple[str, Labelling]]) -> None:
    """Say which layer was taken in each file."""
    takers: dict[str, list[str]] = {}
    for role, side in roles:
        takers.setdefault(describe_layer(side), []).append(role)
    note("; ".join(f"layer {layer} taken in {', '.join(names)}" for layer, names in takers.items()) + ".")
