"""The challenge of one check: two runs with nothing planted, and then one for each fault."""

import os
import random
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from record.actions import scratch_layouts
from record.actions.challenging import data_faults
from record.actions.challenging.code_faults import Code
from record.actions.challenging.faults import Plan
from record.actions.challenging.judging import Baseline, FaultOutcome, without_hollow_catches
from record.actions.challenging.sources import Source
from record.actions.scratch_layouts import FILES, full_path
from record.runner.result import Result
from record.runner.scratch_copy import Content, Copy, Item, Layout, place
from record.state.runs import Input
from record.worker.fingerprint import ABSENT, UNREADABLE, digest
from record.worker.job import Job
from record.worker.kinds import all_kinds
from record.worker.planted import ELSEWHERE

_PYTHON = (".py", ".ipynb")
_NOT_DATA = (
    ".py",
    ".ipynb",
    ".md",
    ".lock",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
)
_SLOWER, _SPARE_SECONDS = 4, 0.15
"""A fault can make a loop endless. A run may take so many times as long, and so much more."""


class PlannedRun(NamedTuple):
    job: Job
    layout: Layout
    take: Callable[[Result], None]


class OneCheck:
    """Hands out the runs that it needs with `next_task`, and is told their results."""

    def __init__(
        self,
        job: Job,
        inputs: Sequence[Input],
        listings: Mapping[str, bytes],
        suffixes: Collection[str],
        preload: dict[str, None],
    ) -> None:
        """`inputs` are those of its passing run; `suffixes`, of scripts in other languages.

        `preload` gathers the modules to import before the fork. Checks that use the same libraries
        share one, since workers start afresh whenever it changes.
        """
        self._preload = preload
        self.ref, self._inputs = job.ref, inputs
        self.is_python = not job.interpreter
        self.plans: list[Plan] | None = None
        """None until the runs with nothing planted are done."""
        self.refusal = ""
        """Why it cannot be challenged."""
        self.remarks: list[str] = []
        self.is_partial = False
        """Whether something that it read was out of reach."""
        self.is_controlled = False
        self.handed_out = 0
        self._job = job._replace(search=scratch_layouts.import_roots(job.root, inputs))
        self._listings, self._not_data = listings, (*_NOT_DATA, *suffixes)
        self._waiting: deque[Callable[[], PlannedRun]] = deque([self._first_task])
        self._verdicts: dict[Plan, FaultOutcome] = {}
        self._is_plain = False
        self._code = Code([], [])
        self._files: dict[str, Item] = {}
        self._layout: dict[str, Item] = {}
        self._unplanted: list[Result] = []

    def has_task(self) -> bool:
        return bool(self._waiting)

    def next_task(self) -> PlannedRun:
        self.handed_out += 1
        return self._waiting.popleft()()

    def is_done(self) -> bool:
        return bool(self.refusal) or (self.plans is not None and not self.left_out())

    def left_out(self) -> int:
        return len(self.plans or ()) - len(self._verdicts)

    def verdicts(self) -> list[tuple[Plan, FaultOutcome]]:
        """For the faults that have been run, in the order of their files and lines."""
        plans = [plan for plan in self.plans or () if plan in self._verdicts]
        verdicts = without_hollow_catches([self._verdicts[plan] for plan in plans])
        return list(zip(plans, verdicts, strict=True))

    def release(self) -> None:
        """Let go of the parsed files, which a thousand finished checks could not all hold."""
        self._verdicts = {plan._replace(content=bytes): v for plan, v in self._verdicts.items()}
        self.plans = self.plans and [plan._replace(content=bytes) for plan in self.plans]
        self._code, self._files, self._layout, self._unplanted = Code([], []), {}, {}, []

    def _first_task(self) -> PlannedRun:
        job, root = self._job, self._job.root
        read = [e for e in self._inputs if e.fingerprint not in (ABSENT, UNREADABLE)]
        self._files = scratch_layouts.of_inputs(
            root, self._inputs, self._listings, lambda each: Copy(full_path(root, each.path))
        )
        for each in read:
            path = full_path(root, each.path)
            outside = each.kind == "data" and os.path.isabs(each.path) and not each.text
            if outside and os.path.dirname(path) not in self._files:
                self._files.pop(path, None)  # The check reads it where it is.
        if job.interpreter:
            self._files = scratch_layouts.top_folders(root) | self._files
        python = [e.path for e in read if e.kind == "source" and e.path.lower().endswith(_PYTHON)]
        sources = [source for path in python if self.is_python and (source := self._parse(path))]
        self._files |= self._as_items({source.path: source.content for source in sources})
        try:
            self._code = Code(sources, own=[path for path in python if _is_own(path, job.path)])
        except RecursionError:
            self._out_of_reach("its code is nested too deeply to be followed")
        self._data = [e.path for e in read if e.kind == "data" and self._may_be_data(e.path)]
        self._preload.update(dict.fromkeys(all_kinds()[job.kind].preload))
        self._job = job._replace(preload=tuple(self._preload))
        return self._traced_task()

    def _parse(self, path: str) -> Source | None:
        try:
            return Source(path, Path(self._job.root, path).read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):
            self._out_of_reach(f"{path} cannot be parsed by the Python that runs `record`")
            return None

    def _may_be_data(self, path: str) -> bool:
        hidden = os.path.basename(path).startswith(".")
        return not hidden and not path.lower().endswith(self._not_data)

    def _as_items(self, contents: Mapping[str, bytes]) -> dict[str, Item]:
        paths = {name: place(self._files, full_path(self._job.root, name)) for name in contents}
        return {paths[name]: Content(content) for name, content in contents.items()}

    def _job_with(self, **extra: Any) -> Job:
        return self._job._replace(extra={"stop": True, "compared": True, **extra})

    def _traced_task(self) -> PlannedRun:
        self._layout = self._files | self._as_items(self._code.probed())
        job = self._job_with(lines=True, modules=True)._replace(timeout=self._job.timeout * _SLOWER)
        return PlannedRun(job, self._layout, self._take_unplanted)

    def _take_unplanted(self, result: Result) -> None:
        caches = scratch_layouts.caches(self._job.root, self._inputs)
        if used := sorted(caches.intersection(name for _, name, *_ in result.inputs)):
            self.refusal = f"it keeps a cache at an absolute path, {used[0]}, which hides any fault"
        elif result.outcome != "passed" and not self._is_plain:
            # Some code cannot do with probes, and some must set things up before it imports.
            self._code.without_probes()
            self._job = self._job._replace(preload=())
            self._is_plain = True
            self._unplanted.clear()
            self._waiting.append(self._traced_task)
        elif result.outcome != "passed":
            self.refusal = f"it does not pass in a scratch copy: {result.reason}"
        elif not self._unplanted:
            self._unplanted.append(result)
            if not self._is_plain:
                for modules in result.extra.get("modules", ()):
                    self._preload.update(dict.fromkeys(modules))
                self._job = self._job._replace(preload=tuple(self._preload))
            job = self._job_with(unwatched=True, used=True)
            self._waiting.append(partial(PlannedRun, job, self._layout, self._take_unplanted))
        else:
            self._plan(self._unplanted[0], result)

    def _plan(self, traced: Result, plain: Result) -> None:
        self.is_controlled = any(control["rejected"] for control in plain.controls)
        self._baseline = Baseline([traced, plain], self._code.probes)
        used = max(plain.extra.get("used") or [plain.duration])
        limit = [_SLOWER * seconds + _SPARE_SECONDS for seconds in (used, plain.duration)]
        self._timeout = min(self._job.timeout, 10 * max(limit) + 10)
        self._savings: dict[str, Any] = {"limit": limit}
        if self._job.kind == "function":
            # Once a function has made its comparisons, the controls that are left show nothing.
            own = [each for each in plain.expectations if not each["control"]]
            self._savings["enough"] = len(own) + len(plain.measures)
        # A file that is named by an absolute path may be read where it is, and not in the copy.
        read = {name for kind, name, *_ in traced.inputs if kind in FILES}
        self._surely_copied = {name for name in read if full_path(self._job.root, name) not in read}
        paths = {full_path(self._job.root, name) for name in read}
        plans = self._code.plans(self._lines_run(traced))
        plans += [plan for path in self._data for plan in self._data_plans(path)]
        self.plans = [plan for plan in plans if full_path(self._job.root, plan.path) in paths]
        self._waiting += (partial(self._planted_task, plan) for plan in _spread(self.plans))

    def _lines_run(self, traced: Result) -> dict[str, set[int]]:
        """By path, for the files of which that is known."""
        lines = defaultdict(set)
        for file, line in traced.extra.get("lines", ()):
            lines[os.path.normpath(file)].add(line)
        if ELSEWHERE in lines:
            return {}
        ran = {}
        for source in self._code.sources:
            path = full_path(self._job.root, source.path)
            endings = (path, place(self._files, path))
            found = [each for file, each in lines.items() if file.endswith(endings)]
            if found and not source.is_notebook:
                ran[source.path] = set().union(*found)
        return ran

    def _data_plans(self, name: str) -> list[Plan]:
        path = Path(self._job.root, name)
        if path.stat().st_size > data_faults.LARGEST:
            self._out_of_reach(f"{name} is over {data_faults.LARGEST >> 20} MB")
            return []
        return data_faults.plans(name, path.read_bytes())

    def _planted_task(self, plan: Plan) -> PlannedRun:
        content = plan.content()
        sure = plan.path in self._surely_copied
        job = self._job_with(**self._savings, **({"unwatched": True} if sure else {}))
        job = job._replace(timeout=self._timeout)
        take = partial(self._take_planted, plan, None if sure else digest(content))
        return PlannedRun(job, self._layout | self._as_items({plan.path: content}), take)

    def _take_planted(self, plan: Plan, must_load: str | None, result: Result) -> None:
        assert self.plans is not None
        verdict = self._baseline.judge(plan, result)
        loaded = (name for *_, found, kept in result.inputs for name in (found, kept))
        if verdict.result == "inert" and must_load and must_load not in loaded:
            self._out_of_reach(f"{plan.path} is read by an absolute path, and not through c.data")
            self.plans.remove(plan)
        else:
            self._verdicts[plan] = verdict

    def _out_of_reach(self, why: str) -> None:
        self.is_partial = True
        if (remark := f"{why}, so nothing was planted in it") not in self.remarks:
            self.remarks.append(remark)


def _is_own(path: str, check: str) -> bool:
    """Whether a file is the check itself, or one of its tests if the check is a folder."""
    name = os.path.basename(path)
    in_folder = check == "." or path.startswith(check + "/")
    return path == check or (in_folder and (name.startswith("test") or name.endswith("_test.py")))


def _spread(plans: list[Plan]) -> list[Plan]:
    """In an order whose every beginning is a fair sample, with some from each file."""
    by_file = defaultdict(list)
    for plan in random.Random(0).sample(plans, len(plans)):
        by_file[plan.path].append(plan)
    return [plan for turn in zip_longest(*by_file.values()) for plan in turn if plan]
