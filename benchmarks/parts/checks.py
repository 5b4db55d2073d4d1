"""`record review` on three suites of checks, beside pytest, DVC and bare forking."""

import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import JOBS, Bench, Contest, floor, peer
from benchmarks.project import Folder
from benchmarks.suites import BUSY, SCIPY, TINY, Suite, write_checks
from benchmarks.tables import Table
from benchmarks.timing import PROGRAMS, Job, Sample, run_process

TIMES_AS_FAST_AS_ISOLATED_PYTEST = {TINY: 3, SCIPY: 1.3}
TIMES_AS_LONG_AS_FLOOR = {BUSY: 1.15}


def run(bench: Bench) -> Iterator[Table]:
    yield bench.compare("Reviews", *([_contest(bench, suite)] for suite in (TINY, BUSY, SCIPY)))


def _contest(bench: Bench, suite: Suite) -> Contest:
    count = bench.checks or suite.size
    pytest = peers.pytest_runner(bench, suite, count)

    @cache
    def project() -> Folder:
        folder = Folder(bench.empty_folder(f"projects/{suite.name}-checks"))
        (folder.root / "record").mkdir()
        for number, ref in enumerate(write_checks(folder.root, suite, count), 1):
            entry = f"---\ntitle: Urn {number} is fair\nstatus: Active\nchecks: ['{ref}']\n---\n"
            (folder.root / f"record/THEORY-{number:03}.md").write_text(entry)
        folder.start_afresh()
        folder.run("import", "record")
        folder.review(count)
        return folder

    @cache
    def plain_folder() -> Path:
        return peers.plain_suite(bench, "floor", suite, count)

    def review() -> Sample:
        return project().run("review", "--jobs", str(JOBS))

    def fork() -> Sample:
        command = [sys.executable, str(PROGRAMS / "fork_floor.py"), str(JOBS), *suite.imports]
        return run_process(command, plain_folder(), expect=rf"\b{count} passed")

    def under_pytest(*options: str) -> Job:
        return Job(f"`{' '.join(['pytest', *options])}`", partial(pytest, *options))

    rivals = [
        floor(Job("floor: a fork for each check", fork), TIMES_AS_LONG_AS_FLOOR.get(suite)),
        peer(under_pytest(f"-n{JOBS}", "--forked"), TIMES_AS_FAST_AS_ISOLATED_PYTEST.get(suite)),
        peer(under_pytest(f"-n{JOBS}")),
        peer(under_pytest()),
    ]
    if suite is BUSY:
        dvc = Job("`dvc repro`", partial(peers.dvc_repro, bench, suite, count), once=True)
        rivals.append(peer(dvc, 10))
    return Contest(Job(f"`review`, {count:,} {suite.description}", review), rivals)
