"""Put together what a finished check's process left behind. It arrives as a `Result`."""

from __future__ import annotations

import json
import os
import shutil
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from record.worker import fingerprint as fp
from record.worker import libraries, quiet
from record.worker.job import Job
from record.worker.kinds import Ended, all_kinds
from record.worker.outcome import judge
from record.worker.output import Output
from record.worker.watch import trail, variables
from record.worker.watch.inputs import AMENDED, Accesses

Events = Mapping[str, list[Any]]


class Preloaded(NamedTuple):
    """What was in a check's process before it was watched."""

    libraries: set[str]
    software: dict[str, str]


def assemble(
    job: Job, spool: str, status: int, stopped: str, output: Output, began: int, base: Preloaded
) -> dict[str, Any]:
    """`stopped` is why the supervisor ended the check, if it did."""
    events, kind = read_log(spool), all_kinds()[job.kind]
    expectations, problems = events["expectation"], events["problem"]
    controls = list(dict(events["control"]).values())
    if stopped:
        problems.insert(0, stopped)
    elif status < 0:
        problems.insert(0, f"it was ended by signal {-status} ({signal.strsignal(-status)})")
    kind.judge(job, Ended(status, bool(events["end"]), output, expectations, problems))
    outcome, reason = judge(expectations, controls, problems)
    accesses = Accesses(job, spool, events, began)
    trail.leave(
        job, [name for name, hash, how in accesses.outputs if hash != "folder" and how != AMENDED]
    )
    sources = {name: kept for kind, name, _, kept in accesses.inputs if kind == fp.SOURCE}
    if events["foreign"]:
        base = Preloaded(set(), {})
    outside = [
        os.path.normpath(os.path.join(job.root, name)).removeprefix(job.mirror)
        for name in sources
        if name.startswith(("/", "../"))
    ]
    versions = libraries.versions_of(base.libraries.union(events["library"]), outside)
    entry_points = {job.path: kind.entry_points(job)}
    entry_points.update(dict.fromkeys(accesses.whole_sources.intersection(sources)))
    return {
        "outcome": outcome,
        "reason": reason,
        "completed": not (status or problems or outcome == "failed"),
        "about": "".join(events["about"][:1]),
        "expectations": expectations,
        "controls": controls,
        "measures": events["measure"],
        "output": output.text() + "".join(events["traceback"]),
        "inputs": [*accesses.inputs, *_variables(job, spool, events, sources)],
        "outputs": accesses.outputs,
        "entry_points": entry_points,
        "unwatched": accesses.unwatched,
        "declared": accesses.declared,
        "versions": {} if events["foreign"] and len(versions) == 1 else versions,
        "software": {**base.software, **_software(job, events)},
        "absent_modules": _absent_modules(events, sources),
        "extra": {name: events[name] for name in job.extra},
    }


def read_log(spool: str) -> Events:
    events: dict[str, list[Any]] = defaultdict(list)
    with open(spool + "/events", "rb") as log:
        for line in log:
            if line.endswith(b"]\n"):
                name, *rest = json.loads(line)
                if name == "input":
                    rest.append(len(events["output"]))
                events[name].append(rest[0] if len(rest) == 1 else rest)
    return events


def _variables(
    job: Job, spool: str, events: Events, sources: Mapping[str, str | None]
) -> list[list[str | None]]:
    started = events["program"] or events["foreign"]
    if not (started or events["variable"] or events["variable perhaps"] or events["scanned"]):
        return []

    def texts(paths: list[str]) -> Iterator[str]:
        for path in paths:
            with suppress(OSError):
                yield quiet.read(path).decode("latin-1")

    environment = {**os.environ, **job.env}
    names = variables.depended_on(
        events["variable"],
        events["variable perhaps"],
        texts([f"{spool}/{kept}" for kept in sources.values() if kept]),
        list(texts([path for path in events["program"] if path])) if started else None,
        environment,
        was_scanned=bool(events["scanned"]),
    )
    return [[fp.VARIABLE, name, fp.variable(name, environment), None] for name in sorted(names)]


def software_stamps(paths: Iterable[str]) -> dict[str, str]:
    """A stamp of each installed file, under a name that leaves out whose home folder it is in."""
    home = fp.account_home()
    return {
        "~" + path[len(home) :] if path.startswith(home + "/") else path: fp.stamp(path)
        for path in paths
    }


def _software(job: Job, events: Events) -> dict[str, str]:
    """The installed files that the run used. A bare name is a program on the path."""
    found = software_stamps(set(events["software"]).difference(events["software changed"]))
    if job.interpreter and "/" not in job.interpreter[0]:
        found[job.interpreter[0]] = fp.stamp(shutil.which(job.interpreter[0]) or "")
    return found


def _absent_modules(events: Events, sources: Mapping[str, str | None]) -> list[str]:
    """What the project's code asked to import, and got from no library and no source."""
    provided = {part.removesuffix(".py") for name in sources for part in name.split("/")}
    wanted = set(events["import"]) - provided - set(events["library"])
    return sorted(name for name in wanted if not libraries.provides(name))
