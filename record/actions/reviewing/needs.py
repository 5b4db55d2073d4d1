"""What must be made again before a check or a step runs, so that it reads nothing out of date."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from record.rules.options import RunOptions
from record.rules.run import Making, Manifest
from record.state.checks import Checks
from record.state.lineage import Lineage, make_command, versions_read
from record.worker import fingerprint as fp
from record.worker.watch.inputs import AMENDED, CACHED


class Step(NamedTuple):
    """A script with its arguments, as `record make` ran it."""

    ref: str
    args: tuple[str, ...]

    @classmethod
    def of(cls, making: Making) -> "Step":
        return cls(making["ref"], tuple(RunOptions(**making.get("terms", {})).args))

    def made(self, making: Making) -> bool:
        """Whether this is a making of its own. A check is the same one whatever its arguments."""
        return Step.of(making) == self if making["step"] else making["ref"] == self.ref


@dataclass
class Needs:
    """What one check or step needs first."""

    caches: dict[str, str] = field(default_factory=dict)
    """The outdated caches to set aside, each with the cause."""
    steps: dict[Step, Making] = field(default_factory=dict)
    checks: set[str] = field(default_factory=set)
    """Other checks, whose outputs it reads."""

    def __bool__(self) -> bool:
        return bool(self.caches or self.steps or self.checks)


def needs_of(lineage: Lineage, reader: Step, inputs: Manifest) -> Needs:
    """Given what `reader` last read, which of those files are now out of date or missing."""
    needs = Needs()
    probed = (path for kind, path, seen in inputs if (kind, seen) == (fp.PRESENCE, fp.ABSENT))
    paths = dict.fromkeys([*(path for path, _ in versions_read(inputs)), *probed])
    caches = {path for kind, path, _ in inputs if kind.startswith(fp.CACHE)}
    lineage.load(paths)
    for path in paths:
        makings = lineage.file_makings(path)
        outdated = lineage.outdated(path) if makings else None
        is_missing = bool(makings) and lineage.workspace.fingerprint(fp.DATA, path) == fp.ABSENT
        if not (outdated or (is_missing and path not in caches)):
            continue
        if any(making["step"] and reader.made(making) for making in makings):
            continue  # A step's own files are seen to when it runs.
        making = outdated.making if outdated else makings[-1]
        if reader.made(making) or (making["how"] == CACHED and not making["step"]):
            if outdated and making["how"] != AMENDED:
                needs.caches[path] = outdated.cause
        elif making["step"]:
            needs.steps[Step.of(making)] = making
        else:
            needs.checks.add(making["ref"])
    return needs


def foresee(checks: Checks, refs: Collection[str]) -> tuple[list[str], list[str]]:
    """The commands of the steps that these checks may need, earliest first, and the caches."""
    lineage = checks.lineage
    readers = {} if lineage.is_empty else checks.latest_inputs(refs)
    queue = [needs_of(lineage, Step(ref, ()), inputs) for ref, inputs in readers.items()]
    steps: dict[Step, None] = {}
    for needs in queue:
        for step in needs.steps.keys() - steps.keys():
            steps[step] = None
            queue.append(needs_of(lineage, step, lineage.inputs(needs.steps[step])))
    caches = {path for needs in queue for path in needs.caches}
    return [make_command(*step) for step in reversed(steps)], sorted(caches)
