"""Take a file for out of date if a run here wrote it, and the record does not know what from.

That happens when a review is killed, and when git switches to a branch without the run. Such a
file would otherwise pass for somebody's own data.
"""

import json
from contextlib import suppress
from typing import Any

from record.actions.reviewing.provenance import Provenance
from record.project import Project
from record.state.lineage import Lineage
from record.store.draft import now
from record.support.files import write_whole
from record.worker import fingerprint as fp
from record.worker.watch import trail
from record.worker.watch.inputs import WRITTEN


def doubt_stray_files(project: Project) -> None:
    """Call it under the review lock, before anything runs."""
    writers = _writers(project)
    if not writers:
        return
    with project.reading() as db:
        lineage = Lineage(project, db)
        lineage.load(writers)
        strays = {
            name: m for name, job in writers.items() if (m := _unknown_making(lineage, name, job))
        }
        lineage.workspace.save()
    if strays:
        with project.writing("files from runs that are not on record") as draft:
            for name, making in strays.items():
                making["inputs"] = making["inputs"] or draft.keep(b"[]")
                making["environment"] = draft.keep(b"{}")
                Provenance.add_making(draft, name, making)


def _writers(project: Project) -> dict[str, dict[str, Any]]:
    """The job behind each file that is still as a run left it. The rest leave the list."""
    path, latest = project.root / trail.FILE, {}
    if not path.exists():
        return {}
    for line in path.read_bytes().splitlines():
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # It was cut short.
            job = json.loads(line)
            about = {key: job[key] for key in ("ref", "args", "seed", "step")}
            latest.update(
                {name: {**about, "files": {name: seen}} for name, seen in job["files"].items()}
            )
    writers = {
        name: job
        for name, job in latest.items()
        if (file := project.root / name).is_file() and fp.signature(str(file)) == job["files"][name]
    }
    write_whole(path, [json.dumps(job).encode() + b"\n" for job in writers.values()])
    return writers


def _unknown_making(lineage: Lineage, name: str, job: dict[str, Any]) -> dict[str, Any] | None:
    hash, known = lineage.workspace.fingerprint(fp.DATA, name), lineage.makings(name)
    if any(making["hash"] == hash for making in known):
        return None
    return {
        **{key: job[key] for key in ("ref", "seed", "step")},
        "terms": {"args": job["args"]},
        "inputs": known[-1]["inputs"] if known else "",
        "hash": hash,
        "how": WRITTEN,
        "time": now(),
        "unfinished": True,
    }
