"""Follow a check whose file or function was renamed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from record.actions import drafting
from record.actions.editing.attach import runnable_ref
from record.errors import RecordError
from record.project import Project
from record.rules import fact_keys
from record.rules.subjects import MOVED
from record.state import resolve, runs
from record.state.checks import Checks
from record.store import graph, lookup, texts
from record.worker import fingerprint as fp
from record.worker.check_ref import CheckRef


@dataclass
class Moved:
    from_: str
    to: str
    entries: list[str]


def move(project: Project, old: str, new: str, *, reason: str = "") -> list[Moved]:
    """Give a check its new REF, with its runs, its doubts and the wordings that it was fitted to.

    Given two files, or two folders, it moves every check in the first.
    """
    source, target = (CheckRef.parse(resolve.ref(project, typed)) for typed in (old, new))
    with project.writing("") as draft:
        attachments = graph.attached(draft.db)
        renamed = {a.ref: to for a in attachments if (to := _renamed(a.ref, source, target))}
        if not renamed:
            resolve.attached_ref(project, draft.db, old)
        done = []
        for ref, to in sorted(renamed.items()):
            if runnable_ref(project, str(project.root / to)) == ref:
                raise RecordError(f"{ref} has that name already.", code="same-ref", ref=ref)
            entries = [each.entry for each in attachments if each.ref == ref]
            for entry in entries:
                draft.set(entry, fact_keys.check(to), draft.value(entry, fact_keys.check(ref)))
                draft.set(entry, fact_keys.check(ref), None)
            # The id makes a second move to the same place a fact of its own.
            draft.set(MOVED, ref, {"to": to, "id": drafting.new_id(8)})
            done.append(Moved(ref, to, [h.code for h in lookup.heads(draft.db, entries).values()]))
        draft.reason = drafting.line(reason, "reason") or f"move {source} to {target}"
    return done


def likely_new_ref(project: Project, checks: Checks, ref: str) -> str | None:
    """Where a check seems to have gone, if its file or its function is missing."""
    old = CheckRef.parse(ref)
    if not checks.stamps.get(ref) or _is_runnable(project, ref):
        return None
    [run] = runs.load(checks.db, [checks.run_id(ref)])
    own = next((each for each in run.inputs if each.path == old.path), None)
    source = texts.contents(checks.db, [own.text]).get(own.text) if own and own.text else None
    found = (str(each) for each in _candidates(project, old, source))
    return next((each for each in found if _is_runnable(project, each)), None)


def _renamed(ref: str, source: CheckRef, target: CheckRef) -> str | None:
    path, name = CheckRef.parse(ref)
    if ref == str(source):
        return str(target)
    if source.name or target.name or not f"{path}/".startswith(f"{source.path}/"):
        return None
    return str(CheckRef(target.path + path[len(source.path) :], name))


def _is_runnable(project: Project, ref: str) -> bool:
    try:
        runnable_ref(project, str(project.root / ref))
    except RecordError:
        return False
    return True


def _candidates(project: Project, old: CheckRef, source: bytes | None) -> Iterator[CheckRef]:
    """The same file under another name, then the same function under another name or file."""
    from record import reach

    files = [path for path in _project_files(project) if CheckRef(path).suffix == old.suffix]
    contents = {path: fp.read_source(str(project.root / path)) for path in files}
    wanted = fp.source_digest(source or b"")
    yield from (CheckRef(p, old.name) for p, c in contents.items() if fp.source_digest(c) == wanted)
    if source and old.name.isidentifier() and (body := _body(source, old.name)):
        for path, content in sorted(contents.items(), key=lambda item: item[0] != old.path):
            if path == old.path or old.name.encode() in content:
                names = reach.outline(content)["order"]
                yield from (CheckRef(path, name) for name in names if _body(content, name) == body)
    name = os.path.basename(old.path)
    namesakes = [path for path in files if os.path.basename(path) == name and path != old.path]
    yield from (CheckRef(path, old.name) for path in namesakes if len(namesakes) == 1)


def _body(source: bytes, function: str) -> list[str]:
    import ast

    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []
    found = (n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == function)
    return [ast.dump(statement) for node in found for statement in node.body]


def _project_files(project: Project) -> Iterator[str]:
    for folder, folders, files in os.walk(project.root):
        if "pyvenv.cfg" in files and folder != str(project.root):
            folders.clear()
            continue
        folders[:] = sorted(
            f for f in folders if f[0] != "." and f not in ("journal", "node_modules")
        )
        paths = (os.path.join(folder, name) for name in sorted(files))
        yield from (os.path.relpath(path, project.root) for path in paths if os.path.isfile(path))
