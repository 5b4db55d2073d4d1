"""Store what a finished job read, where it ran and what it wrote, for a check or for a step."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from record.actions import drafting
from record.actions.reviewing.needs import Step
from record.project import Project
from record.rules.options import RunOptions
from record.rules.run import Environment, Making
from record.rules.subjects import MADE
from record.state.lineage import Lineage
from record.state.workspace import Item, Workspace, python_kind
from record.store.draft import Draft
from record.support.text import canonical
from record.worker import fingerprint as fp
from record.worker.watch.inputs import AMENDED, CACHED
from record.worker.watch.places import is_within

if TYPE_CHECKING:
    from record.runner.result import Finished

NAMED_AS_CACHE = re.compile(
    r"(^|/)joblib/.*/output\.pkl$|^(?![/~]|\.\./).*(?<![a-z])cached?(?![a-z])", re.IGNORECASE
)
"""One of joblib's, or a file of the project that says so in its path."""
_NO_HASH = (fp.ABSENT, fp.CHANGED, fp.UNREADABLE)


class StoredJob(NamedTuple):
    fields: dict[str, Any]
    """Those that a `StoredRun` and a `Making` share."""
    inputs: list[Item]


class Provenance:
    """Serves all the jobs of one command. Call `begin` in each transaction that stores some."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._code = Workspace.of(project)
        token = project.local / "checkout"
        if not token.exists() or not token.read_text():
            project.local.mkdir(exist_ok=True)
            token.write_text(drafting.new_id())
        self._checkout = token.read_text()
        self._remembered = False

    def begin(self, draft: Draft, batch: "list[Finished]") -> None:
        self._draft = draft
        self.lineage = Lineage(self._project, draft.db)
        self.lineage.load(path for each in batch for _, path, *_ in each.result.inputs)
        self._fresh = {path: how for each in batch for path, _, how in each.result.outputs}
        self._environments: list[tuple[object, str]] = []
        if not self._remembered and (here := next((f for f in batch if not f.cluster), None)):
            version, folders, _ = here.installation
            self._code.software.remember(version, list(folders))
            self._remembered = True

    def store(self, finished: "Finished", options: RunOptions, *, step: bool) -> StoredJob:
        """Keep a job's inputs and environment, and remember how its outputs were made."""
        job, result, draft = finished.job, finished.result, self._draft
        outputs = {path: (hash, how) for path, hash, how in result.outputs}
        inputs = [
            *self._inputs(finished, outputs, step),
            (fp.OPTIONS, "", options.fingerprint(job.interpreter)),
        ]
        fields: dict[str, Any] = {
            "ref": job.ref,
            "seed": job.seed,
            "time": datetime.fromtimestamp(result.began).astimezone().isoformat(timespec="seconds"),
            "inputs": draft.keep(canonical(inputs).encode()),
            "environment": self._environment(finished),
        }
        if given := {name: value for name, value in options._asdict().items() if value}:
            fields["terms"] = given
        # What a check writes on a cluster stays there.
        for path, (hash, how) in () if finished.cluster else outputs.items():
            making = {**fields, "hash": hash, "how": how, "step": step}
            if step and not result.completed:
                making["unfinished"] = True
            for name in {path, self._code.real_name(path)}:
                self.add_making(draft, name, making)
        for path, hash in () if finished.cluster else self._foreign_caches(inputs, outputs):
            unknown = {"hash": hash, "how": CACHED, "step": False, "unfinished": True}
            self.add_making(draft, path, {**fields, **unknown})
        return StoredJob(fields, inputs)

    @staticmethod
    def add_making(draft: Draft, path: str, making: "Making | dict[str, Any]") -> None:
        """A nightly review that writes the same file from the same inputs adds nothing."""
        alike = {name: value for name, value in making.items() if name not in ("seed", "time")}
        key = "folder" if making["hash"] == "folder" else fp.digest(canonical(alike).encode())[:16]
        if path == path.encode(errors="replace").decode() and not draft.value(MADE + path, key):
            draft.set(MADE + path, key, making)

    def close(self) -> None:
        self._code.save()

    def _inputs(
        self, finished: "Finished", outputs: dict[str, tuple[str, str]], step: bool
    ) -> list[Item]:
        job, result = finished.job, finished.result
        found: list[Item] = []
        python, contents = [], {}
        for kind, path, value, kept in result.inputs:
            if kind == fp.SOURCE and kept and value != fp.CHANGED and path.endswith(".py"):
                # Names in a notebook or in another language cannot be followed.
                points = result.entry_points if job.path.endswith(".py") else {path: None}
                python.append((python_kind(path, points), path, value))
                contents[path] = finished.contents[kept]
            elif kind == fp.DATA and step and path in outputs:
                found.append((kind, path, value))
            elif kind in (fp.DATA, fp.PRESENCE) and value != fp.ABSENT:
                found += self._with_lineage(finished, (kind, path, value), outputs)
            else:
                found.append((kind, path, value))
        found += self._code.reached(python, contents)
        if not any(job.path == "." or is_within(path, job.path) for _, path, *_ in result.inputs):
            # It could not say what it read. An error must show, but a pass must match no files.
            seen = fp.fingerprint(fp.SOURCE, job.full_path)
            found.append((fp.SOURCE, job.path, "unknown" if result.outcome == "passed" else seen))
        return found

    def _foreign_caches(
        self, inputs: list[Item], outputs: Collection[str]
    ) -> Iterator[tuple[str, str]]:
        """The cached results that were read, and that no run on record had stored."""
        for kind, path, value in inputs:
            is_cache = kind == fp.DATA and value not in _NO_HASH and NAMED_AS_CACHE.search(path)
            if is_cache and path not in outputs and path not in self._fresh:
                makings = self.lineage.makings(path)
                if not any(making["hash"] == value or making["step"] for making in makings):
                    yield path, value

    def _with_lineage(
        self, finished: "Finished", item: Item, outputs: dict[str, tuple[str, str]]
    ) -> Iterator[Item]:
        """A cache may be absent, as in a fresh clone, without the run being any the worse."""
        kind, path, value = item
        makings = [m for m in self.lineage.makings(path) if kind != fp.DATA or m["hash"] == value]
        is_cache = any(making["how"] == CACHED and not making["step"] for making in makings)
        is_cache = is_cache or (self._fresh.get(path) == CACHED and path not in outputs)
        own = Step(finished.job.ref, tuple(finished.job.args))
        is_own = any(own.made(making) and making["how"] != AMENDED for making in makings)
        if not (is_cache or is_own):
            yield item
        elif kind == fp.DATA and path in outputs:
            # It added to its cache, and inherits the inputs of the runs that began it.
            outputs[path] = outputs[path][0], CACHED
            yield fp.CACHE + outputs[path][0], path, fp.ABSENT
            read = {each[1] for each in finished.result.inputs} | {""}
            earlier = {name for making in makings for _, name, _ in self.lineage.inputs(making)}
            if self.lineage.outdated(path, value) or not earlier <= read:
                yield fp.BUILT_ON + value, path, ""
        elif kind == fp.DATA:
            yield fp.CACHE + value, path, fp.ABSENT

    def _environment(self, finished: "Finished") -> str:
        result = finished.result
        key = (finished[3:], result.versions, result.software, result.absent_modules)
        for known, name in self._environments:
            if known == key:
                return name
        environment = Environment(
            host=finished.host,
            platform=finished.platform,
            checkout=self._checkout,
            cluster=finished.cluster,
            versions=dict(result.versions),
            packages=self._draft.keep(canonical(finished.installation.packages).encode()),
        )
        if finished.cluster:
            version = self._code.software.version
            environment["coordinator"] = {name: version(name) or "" for name in result.versions}
        else:
            environment["software"] = dict(result.software)
            environment["absent"] = list(result.absent_modules)
        self._environments.append((key, self._draft.keep(canonical(environment).encode())))
        return self._environments[-1][1]
