"""A cluster review that is killed, or that meets another Dask or another file system."""

import os
from pathlib import Path

from reviewing.test_cluster import Cluster, is_running, stalling, until

from record.runner.scratch_copy import ScratchCopy, StandIn

# As in Dask 2025.1, whose scheduler does not know an argument that later clients pass.
OLDER_DASK = """
def dask_setup(scheduler):
    import distributed.versions

    versions = distributed.versions.get_versions()
    versions["packages"]["distributed"] = "2025.1.0"
    scheduler.handlers.update(identity=lambda: {}, versions=lambda: versions)
"""


def test_the_checks_of_a_killed_review_end(project, tmp_path):
    stalled = stalling(project, tmp_path / "marks")
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.worker()
        review = cluster.start_review(project)
        check = until(stalled)
        review.kill()
        review.communicate()
        until(lambda: not is_running(check))
        until(lambda: not list(cluster.folder.glob("dask-scratch-space/*/record-*")))
        cluster.review(project, "--due")
    assert {run.outcome for run in project.api.runs()} == {"passed"}


def test_another_version_of_dask_is_named(project, tmp_path):
    project.theory()
    (tmp_path / "older.py").write_text(OLDER_DASK)
    with Cluster(tmp_path / "cluster", "--preload", str(tmp_path / "older.py")) as cluster:
        said = " ".join(project.refused("review", "--cluster", cluster.address).split())
    assert "has Dask 2025.1.0 and this machine has 20" in said


def test_a_stand_in_was_last_read_before_it_was_written(tmp_path):
    """Only then does APFS note the next read."""
    copy = ScratchCopy(str(tmp_path))
    sees_reads, layout = copy.sees_reads(), {"/read.csv": StandIn(), "/unread.csv": StandIn()}
    copy.arrange(layout)
    status = os.stat(f"{copy.folder}/read.csv")
    assert status.st_atime < status.st_mtime
    Path(copy.folder, "read.csv").read_bytes()
    assert copy.stand_ins_read() == ["/read.csv"] * sees_reads
    copy.arrange(layout)
    assert copy.stand_ins_read() == []
