"""Tell trouble that is this machine's own from trouble that every clone would see.

A data file that git does not carry, a variable or a library's version is no news for colleagues.
"""

from collections.abc import Collection

from record.project import Project
from record.rules.check_state import RunStamp
from record.state.check_views import changed_inputs, documents_of
from record.state.checks import Checks
from record.state.workspace import Item
from record.store import runs
from record.support import git
from record.worker import fingerprint as fp


def local_trouble(project: Project, checks: Checks, refs: Collection[str]) -> set[str]:
    """Those of the checks that are stale or in error only because of how this machine is."""
    causes: dict[str, list[Item]] = {}
    for ref, (changed, inputs, lacks_library) in _look(checks, refs, ("stale", "error")).items():
        if checks.states[ref] == "stale":
            outdated = checks.lineage.outdated_among(inputs)
            causes[ref] = changed or [item for each in outdated for item in each.changed]
        elif lacks_library:
            causes[ref] = []
        elif unread := [item for item in inputs if item[::2] == (fp.DATA, fp.ABSENT)]:
            causes[ref] = unread
    private = _private(project, [item for items in causes.values() for item in items])
    return {
        ref
        for ref, items in causes.items()
        if all(kind == fp.VARIABLE or path in private for kind, path, _ in items)
    }


def lacking_data(project: Project, checks: Checks, refs: Collection[str]) -> dict[str, list[str]]:
    """The checks whose pass is stale only for want of private files that no step here makes."""
    lacking = {
        ref: changed
        for ref, (changed, _, _) in _look(checks, refs, ("stale",)).items()
        if changed
        and RunStamp.read(checks.stamps[ref]).outcome == "passed"
        and all(item[::2] == (fp.DATA, fp.ABSENT) for item in changed)
        and not any(checks.lineage.makings(path) for _, path, _ in changed)
        and not checks.views([ref])[0].unwatched
    }
    private = _private(project, [item for items in lacking.values() for item in items])
    paths = {ref: [path for _, path, _ in items] for ref, items in lacking.items()}
    return {ref: names for ref, names in paths.items() if private.issuperset(names)}


def _look(
    checks: Checks, refs: Collection[str], states: Collection[str]
) -> dict[str, tuple[list[Item], list[Item], bool]]:
    """Of each explaining run: its changed inputs, all its inputs, and whether an import failed."""
    ids = {r: checks.run_id(r) for r in refs if checks.states[r] in states}
    values = runs.load(checks.db, ids.values()) if ids else {}
    documents = documents_of(checks, values.values())
    return {
        ref: (
            changed_inputs(checks, ref, values[id], documents)[1],
            [tuple(item) for item in documents.get(values[id]["inputs"], ())],
            bool(documents.get(values[id]["environment"], {}).get("absent")),
        )
        for ref, id in ids.items()
    }


def _private(project: Project, items: Collection[Item]) -> set[str]:
    paths = {path for kind, path, _ in items if path and kind != fp.VARIABLE}
    return git.private_paths(project.root, paths) if paths else set()
