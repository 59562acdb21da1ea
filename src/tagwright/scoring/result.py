"""What `score` returns: each system's figures, and how the systems compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tagwright.corpus import Kind
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath
from tagwright.scoring.breakdowns import confusion_cells
from tagwright.scoring.outcomes import in_context
from tagwright.scoring.statistics import holm, permutation_p_values
from tagwright.scoring.system import SystemScore

if TYPE_CHECKING:
    from tagwright.report.tracing.charts import Charts

SIGNIFICANCE = 0.05

# The parts that are worked out only on request, and what each adds to a system's JSON.
_PARTS: dict[str, Callable[[SystemScore], dict[str, Any]]] = {
    "labels": lambda system: {},
    "intervals": lambda system: {
        "interval": system.interval and list(system.interval),
        "intervals": system.intervals().to_dicts(),
    },
    "baseline": lambda system: {"baseline": {**system.require_baseline().to_dict(), **vars(system.baseline)}},
    "known": lambda system: {"by_known": system.by_known().to_dicts()},
    "modes": lambda system: {"modes": {mode: counts.to_dict() for mode, counts in system.modes.items()}},
    "targets": lambda system: {"targets": system.targets().to_dicts()},
    "confusion": lambda system: {"confusion": confusion_cells(system.cells.table).to_dicts()},
    "confusions": lambda system: {"confusions": system.confusions().to_dicts()},
    "slices": lambda system: {"slices": system.slices().to_dicts()},
    "evidence": lambda system: {
        "rules": system.rules().to_dicts(),
        "strengths": system.strengths().to_dicts(),
        "safe_strength": asdict(system.safe_strength()),
    },
    "mistakes": lambda system: {},
    "changes": lambda system: {},
}
PARTS = tuple(_PARTS)


@dataclass(frozen=True)
class MistakeFilter:
    """Which mistakes to list: see `SystemScore.mistakes`."""

    gold: str | None = None
    predicted: str | None = None
    word: str | None = None
    limit: int | None = None


@dataclass(frozen=True)
class Pair:
    """Two systems, the higher scoring first.

    fixes, breaks: the gold units that only `better` gets right, and that only `worse` does.
    p_corrected: `p_value` after Holm's correction for the number of pairs.
    """

    better: str
    worse: str
    difference: float
    p_value: float
    p_corrected: float
    significant: bool
    fixes: int
    breaks: int


class Displayed(ABC):
    """A result that prints as text and shows as tables in a notebook."""

    @abstractmethod
    def render(self, style: str = "text", **options: Any) -> str:
        """The result as text, markdown, latex, csv or html."""

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Displayed):
    """The systems in the order given. With just one, its figures are attributes here too: `result.micro.f1`.

    notes: what was assumed, left out or suspect.
    """

    kind: Kind
    layer: str | None
    signature: str
    systems: list[SystemScore]
    notes: list[str]
    resamples: int
    seed: int

    def render(self, style: str = "text", **options: Any) -> str:
        """The result as text, markdown, latex, csv or html. `show` and `mistakes` are as in `to_dict`."""
        from tagwright.report.scores import render_scores

        return render_scores(self, style, **options)

    def report(self, path: FilePath) -> None:
        """Write one HTML page, which needs no network, on which every figure opens onto its cases."""
        from tagwright.report.tracing.page import write_score_page

        write_score_page(self, path)

    @property
    def charts(self) -> "Charts":
        """The report's charts, for a notebook or a file: `result.charts.sankey().save("flows.pdf")`."""
        from tagwright.report.tracing.charts import Charts

        return Charts(self, self.ranking[0].name)

    def __getitem__(self, name: str | int) -> SystemScore:
        if isinstance(name, int):
            return self.systems[name]
        for system in self.systems:
            if system.name == name:
                return system
        names = ", ".join(system.name for system in self.systems)
        raise TagwrightError(f"there is no system {quote(name)}. Choose from: {names}.")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(SystemScore, name):
            raise AttributeError(f"'Scores' object has no attribute {name!r}")
        if len(self.systems) > 1:
            raise AttributeError(f"there are several systems: ask one for its {name}, as in result[0].{name}")
        return getattr(self.systems[0], name)

    @property
    def ranking(self) -> list[SystemScore]:
        return sorted(self.systems, key=lambda system: -(system.headline or 0))

    @property
    def outcomes(self) -> pl.DataFrame:
        """Every system's table of outcomes, with its name in `system`."""
        tables = (one.outcomes.select(pl.lit(one.name).alias("system"), pl.all()) for one in self.systems)
        return pl.concat(tables, how="diagonal_relaxed")

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every pair of systems under a paired permutation test over sentences."""
        ranked = self.ranking
        if len(ranked) < 2:
            return []
        counts = np.stack([system.sentence_counts for system in ranked], axis=1)
        p_values = permutation_p_values(counts, self.resamples, self.seed)
        right = [system.right_units for system in ranked]
        pairs = []
        for ((a, b), p_value), corrected in zip(p_values.items(), holm([*p_values.values()]), strict=True):
            shared = len(np.intersect1d(right[a], right[b], assume_unique=True))
            gap = (ranked[a].headline or 0) - (ranked[b].headline or 0)
            test = (p_value, corrected, corrected < SIGNIFICANCE)
            pairs.append(
                Pair(
                    ranked[a].name, ranked[b].name, gap, *test, len(right[a]) - shared, len(right[b]) - shared
                )
            )
        return pairs

    def changes(self, system: str | int, against: str | int | None = None) -> pl.DataFrame:
        """The gold units that `system` fixes or breaks, beside the `other` system's labels.

        against: by default, the best system.
        """
        if len(self.systems) < 2:
            raise TagwrightError("changes lie between systems, and there is only one. Give two or more.")
        against = self.ranking[0].name if against is None else against
        keys = unit_keys(self.kind)
        ours, theirs = gold_units(self[system]), gold_units(self[against])
        both = ours.join(theirs.select(*keys, other="predicted", other_outcome="outcome"), on=keys)
        right, was_right = pl.col("outcome") == "correct", pl.col("other_outcome") == "correct"
        change = pl.when(right).then(pl.lit("fixes")).otherwise(pl.lit("breaks"))
        changed = both.filter(right != was_right).with_columns(change=change).sort(keys)
        return in_context(changed, self[system].gold)

    def parts(self, show: Iterable[str], system: SystemScore) -> list[str]:
        """The parts asked for, in their usual order. `all` is every part that this system can give."""
        asked = {show} if isinstance(show, str) else set(show)
        check_parts(asked)
        needs: dict[str, Callable[[SystemScore], object]] = {
            "baseline": lambda one: one.training and one.training.labels,
            "known": lambda one: one.training,
            "evidence": lambda one: one.has_evidence,
            "changes": lambda one: one is not self.ranking[0],
            "modes": lambda one: one.kind == "spans",
            "targets": lambda one: one.kind == "senses",
        }

        def possible(part: str, one: SystemScore) -> bool:
            return part not in needs or bool(needs[part](one))

        # A part that no system can give stays in, so that asking for it says what is missing.
        return [
            part
            for part in PARTS
            if (possible(part, system) and asked & {part, "all"})
            or (part in asked and not any(possible(part, other) for other in self.systems))
        ]

    def to_dict(self, show: Iterable[str] = (), mistakes: MistakeFilter | None = None) -> dict[str, Any]:
        """What `--json` prints. `show` names the costly parts to add: see `PARTS`."""
        systems, wanted = [], mistakes or MistakeFilter()
        for system in self.systems:
            found = system.to_dict()
            for part in self.parts(show, system):
                found |= _PARTS[part](system)
                if part == "mistakes":
                    found[part] = system.mistakes(**asdict(wanted)).to_dicts()
                elif part == "changes":
                    found[part] = self.changes(system.name)[: wanted.limit].to_dicts()
            systems.append(found)
        result: dict[str, Any] = {
            "kind": self.kind,
            "layer": self.layer,
            "signature": self.signature,
            "systems": systems,
        }
        if len(systems) > 1:
            result |= {"ranking": [one.name for one in self.ranking], "pairs": [*map(asdict, self.pairs)]}
        return {**result, "notes": self.notes}


def check_parts(asked: Iterable[str]) -> None:
    if unknown := sorted(set(asked) - {*PARTS, "all"}):
        raise TagwrightError(f"there is no part {quote(unknown[0])}. Choose from {', '.join(PARTS)}, all.")


def unit_keys(kind: Kind) -> list[str]:
    """The columns that tell one gold unit from another."""
    return ["start", "end", "gold"] if kind == "spans" else ["start"]


def gold_units(system: SystemScore) -> pl.DataFrame:
    """One outcome for each gold unit: of several answers, the best."""
    rows = system.outcomes.drop_nulls("gold")
    if system.kind == "tags":
        return rows
    return rows.sort("tp", descending=True, maintain_order=True).unique(unit_keys(system.kind), keep="first")
