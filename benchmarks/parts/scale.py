"""Every command as the record grows."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.commands import FIRST_IMPORT, ONE_ENTRY, WHOLE_RECORD, slowdown_table
from benchmarks.project import Project
from benchmarks.tables import Table, Target


def run(bench: Bench) -> Iterator[Table]:
    sizes = sorted(set(bench.sizes))
    projects = {f"{size:,} entries": Project(bench, size) for size in sizes}
    # The ratio compares the two largest sizes. Ten times the entries may take 12 times as long.
    growth = sizes[-1] / sizes[-2] if len(sizes) > 1 else 1
    yield slowdown_table(bench, "Commands about one entry", ONE_ENTRY, projects, Target(1.3))
    yield slowdown_table(
        bench,
        "Commands about the whole record",
        [*WHOLE_RECORD, FIRST_IMPORT],
        projects,
        Target(1.2 * growth),
    )
