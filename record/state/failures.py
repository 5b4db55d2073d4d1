"""The failures that the record holds against each check, whatever it has been renamed to."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from record.rules.check_state import RunStamp
from record.rules.run import StoredRun
from record.rules.subjects import MOVED
from record.store import history, runs


class FailedRun(NamedTuple):
    """A run that failed, or had a blind control."""

    id: str
    tick: int
    run: StoredRun

    @property
    def stamp(self) -> str:
        return str(RunStamp.of(self.tick, self.id, self.run["outcome"], self.run["reviewed"]))


class Failures:
    """Use it while the transaction is open."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    @cached_property
    def open(self) -> dict[str, list[FailedRun]]:
        """By present REF, oldest first: those that neither a pass nor a person has cleared."""
        return self._by_ref(uncleared=True)

    @cached_property
    def past(self) -> dict[str, list[FailedRun]]:
        """The same, with those that a pass has cleared."""
        return self._by_ref(uncleared=False)

    def present_ref(self, ref: str, tick: int) -> str:
        """What the check that had this REF at that moment is called now."""
        for moved_at, old, new in self._moves:
            if old == ref and moved_at > tick:
                ref = new
        return ref

    def former_refs(self, ref: str) -> list[str]:
        """The REFs that were moved to this one, the latest first."""
        found = [ref]
        for _, old, new in reversed(self._moves):
            if new in found and old not in found:
                found.append(old)
        return found[1:]

    def _by_ref(self, *, uncleared: bool) -> dict[str, list[FailedRun]]:
        found = defaultdict(list)
        for id, (tick, run) in runs.doubted(self._db, uncleared=uncleared).items():
            found[self.present_ref(run["ref"], tick)].append(FailedRun(id, tick, run))
        return dict(found)

    @cached_property
    def _moves(self) -> list[tuple[int, str, str]]:
        versions = history.versions(self._db, [MOVED])
        return [(move.tick, move.key, move.value["to"]) for move in versions if move.value]
