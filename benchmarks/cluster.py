"""Time `review --cluster` with two Dask workers on loopback, beside `review --jobs 2`.

Run it as `python -m benchmarks.cluster`. The cluster's start-up is not counted, but connecting to
it and sending the project are. The exit status is 1 if the target is missed or a run fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

from benchmarks.bench import JOBS
from benchmarks.project import RECORD, Folder
from benchmarks.suites import Suite, write_checks
from benchmarks.tables import Table, Target
from benchmarks.timing import Failure, Job, Sample, measure
from record import Record

TIMES_AS_LONG = 1.2
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(folder: Path) -> Iterator[str]:
    """A scheduler and its workers, each of one thread. Yields the address."""
    file = str(folder / "scheduler.json")
    worker = ["worker", "--nthreads", "1", "--local-directory", str(folder)]
    with ExitStack() as processes:
        for role in [["scheduler", "--port", "0"], *[worker] * JOBS]:
            command = [str(RECORD.with_name("dask")), *role, "--scheduler-file", file, *LOOPBACK]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            processes.callback(process.wait)
            processes.callback(process.terminate)
        with Client(scheduler_file=file) as client:
            client.wait_for_workers(JOBS, timeout=120)
            address = client.scheduler.address
        yield address


def project(root: Path, count: int, seconds: float) -> Folder:
    suite = Suite("cluster", "", count, work=f"urn_model.shuffle(c.rng, shares, {seconds})")
    refs, record = write_checks(root, suite, count), Record.init(root)
    for ref in refs:
        record.add("theory", f"The urn of {ref} is fair", checks=[ref])
    return Folder(root)


def review(folder: Folder, count: int, *options: str) -> Sample:
    sample = folder.run("review", *options, "--json")
    passed = sum(run["outcome"] == "passed" for run in json.loads(sample.output)["runs"])
    if passed != count:
        raise Failure(f"{passed} checks passed, not {count}")
    return sample


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--checks", type=int, default=200, help="how many (%(default)s)")
    parser.add_argument("--seconds", type=float, default=0.5, help="CPU time of each (%(default)s)")
    options = parser.parse_args()
    count = options.checks
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start.\n")
    with tempfile.TemporaryDirectory() as scratch, cluster(Path(scratch)) as address:
        folder = project(Path(scratch, "project"), count, options.seconds)
        there = Job("two Dask workers", lambda: review(folder, count, "--cluster", address))
        here = Job(f"`--jobs {JOBS}`", lambda: review(folder, count, "--jobs", str(JOBS)))
        measure([there, here], repeats=5)
    header = ["Cluster", "Its time", "Beside", "Its time", "Ratio", "Target", "Verdict"]
    table = Table(f"{count} checks of {options.seconds:g} s", header)
    times = [there.name, table.cell(there), here.name, table.cell(here)]
    table.rows.append([*times, *Target(TIMES_AS_LONG).judge(there, here)])
    print(table.markdown())
    return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
