"""Targets, verdicts and the Markdown tables that show them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.timing import Job


class Target(NamedTuple):
    """A bound on the ratio of two times. Without a factor, the ratio is only shown."""

    factor: float | None = None
    faster: bool = False

    def judge(self, ours: Job, other: Job) -> list[str]:
        """The cells for ratio, target and verdict."""
        bound = "at least {:g}× as fast" if self.faster else "at most {:g}× as long"
        wanted = "" if self.factor is None else bound.format(self.factor)
        if ours.failure or other.failure:
            return ["", wanted, "failed"]
        ratio = other.seconds / ours.seconds if self.faster else ours.seconds / other.seconds
        shown = f"{ratio:.2f}× as {'fast' if self.faster else 'long'}"
        if self.factor is None:
            return [shown, "", ""]
        met = ratio >= self.factor if self.faster else ratio <= self.factor
        return [shown, wanted, verdict(met)]


def verdict(met: bool) -> str:
    return "met" if met else "missed"


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB" if count >= 1e7 else f"{count / 1e6:.2f} MB"


@dataclass
class Table:
    """Where rows are judged, the verdict is their last cell."""

    title: str
    header: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def cell(self, job: Job) -> str:
        """The median time, the peak memory, and the number of runs."""
        if job.failure:
            self.failures[job.name] = job.failure
            return "failed"
        seconds = job.seconds
        time = f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"
        memory = f", {megabytes(job.peak_bytes)}" if job.peak_bytes else ""
        return f"{time}{memory} ({len(job.times)})"

    @property
    def all_met(self) -> bool:
        return not self.failures and all(row[-1] not in ("missed", "failed") for row in self.rows)

    def markdown(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        lines = [f"## {self.title}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
        if self.failures:
            lines += [*(f"- {name}: {cause}" for name, cause in self.failures.items()), ""]
        return "\n".join(lines)
