"""Every command before and after a year of nightly reviews, and what the reviews cost to keep.

The reviews are real, but run back to back. The record is small, so that its entries do not hide
the weight of its history.
"""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.commands import ONE_ENTRY, WHOLE_RECORD, slowdown_table
from benchmarks.project import Project
from benchmarks.tables import Table, Target, megabytes
from benchmarks.timing import Failure

CHECKS = 200
ENTRIES_PER_CHECK = 5


def run(bench: Bench) -> Iterator[Table]:
    checks = bench.checks or CHECKS
    young, old = (
        Project(bench, checks * ENTRIES_PER_CHECK, check_limit=checks, nights=nights)
        for nights in (1, bench.nights)
    )
    yield _growth(old)
    projects = {"After 1 review": young, f"After {bench.nights}": old}
    for scope, commands in [("one entry", ONE_ENTRY), ("the whole record", WHOLE_RECORD)]:
        title = f"Commands about {scope}, after nightly reviews of {checks} checks"
        yield slowdown_table(bench, title, commands, projects, Target(1.3))


def _growth(project: Project) -> Table:
    header = ["Reviews", "Runs", "record.db after the first", "After the last", "Growth per run"]
    table = Table("Growth of the store", header)
    try:
        checks, sizes = project.facts["checks"], project.facts["store_bytes"]
    except Failure as failure:
        table.failures[table.title] = str(failure)
        return table
    per_run = (sizes[-1] - sizes[0]) / (checks * (len(sizes) - 1))
    counts = [f"{len(sizes)}", f"{checks * len(sizes):,}"]
    table.rows.append([*counts, megabytes(sizes[0]), megabytes(sizes[-1]), f"{per_run:,.0f} bytes"])
    return table
