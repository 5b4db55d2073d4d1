"""Attach checks to entries, and detach them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from record.actions import finding, writing
from record.actions.project import Project
from record.errors import NotFound, RecordError, nearest
from record.formats.options import check_options
from record.rules.registers import gist
from record.store.draft import Draft


@dataclass
class Attached:
    code: str
    ref: str
    options: dict[str, Any]


def attach(
    project: Project,
    code: str,
    ref: str,
    *,
    timeout: float | None = None,
    every: str | None = None,
    data: Sequence[str] = (),
    pass_pattern: str | None = None,
    fail_pattern: str | None = None,
    exit_status: bool = False,
    reason: str = "",
) -> Attached:
    """Attach a check to an entry. Attaching it again sets the options that are given."""
    ref = runnable_ref(project, ref)
    if "::" in ref and (pass_pattern or fail_pattern or exit_status):
        raise RecordError(
            f"{ref} is a function, judged by its expectations. Those options judge scripts."
        )
    inputs = [_input_path(project, path) for path in data]
    options = check_options(timeout, every, inputs, pass_pattern, fail_pattern, exit_status)
    with project.writing("") as draft:
        head = finding.entry(draft.db, code)
        earlier = gist("check ", draft.value(head.id, f"check {ref}")) or {}
        if pass_pattern or exit_status:
            earlier = {k: v for k, v in earlier.items() if k not in ("pass_pattern", "exit_status")}
        fit_check(draft, head.id, ref, earlier | options)
        draft.reason = writing.line(reason, "reason") or f"attach {ref} to {head.code}"
    return Attached(head.code, ref, earlier | options)


def detach(project: Project, code: str, ref: str, *, reason: str = "") -> Attached:
    """Take a check off an entry. Its runs are kept."""
    with project.writing("") as draft:
        head = finding.entry(draft.db, code)
        ref = finding.attached_ref(project, draft.db, ref, head)
        draft.set(head.id, f"check {ref}", None)
        draft.reason = writing.line(reason, "reason") or f"detach {ref} from {head.code}"
    return Attached(head.code, ref, {})


def fit_check(draft: Draft, entry: str, ref: str, options: Mapping[str, Any]) -> None:
    key = f"check {ref}"
    seen = writing.last_seen(draft, entry, key) or [writing.current_wording(draft, entry)]
    draft.set(entry, key, {**options, "seen": seen})


def runnable_ref(project: Project, typed: str) -> str:
    """The stored name of a check, after making sure, without running it, that it can be run."""
    ref = finding.ref(project, typed)
    name, _, function = ref.partition("::")
    path = project.root / name
    if path.is_dir():
        raise RecordError(f"{typed} is a folder. Name a file in it.")
    if not path.is_file():
        beside = [str(file.relative_to(project.root)) for file in path.parent.glob("*.*")]
        hint = nearest(name, beside, otherwise="Write the check first, then attach it.")
        raise NotFound(f"There is no file {name}. {hint}")
    if path.suffix.lower() not in (".py", *project.settings.interpreters):
        raise RecordError(
            f"Nothing runs {name}. Name its interpreter in record.toml, under [interpreters],"
            f' as in "{path.suffix or ".R"}" = "Rscript".'
        )
    if function and function not in (names := list(_defined(path.read_bytes(), function))):
        hint = nearest(function, names) if names else "Leave out ::name to run it as a script."
        raise NotFound(f"{name} has no function {function}. {hint}")
    return ref


def _defined(source: bytes, benefit_of_doubt: str) -> Iterator[str]:
    """The names that a module binds."""
    import symtable
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(source.decode("utf-8-sig"), "check", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield benefit_of_doubt  # The project's own Python may be newer than this one.
        return
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_local())
    if b"import *" in source:
        yield benefit_of_doubt


def _input_path(project: Project, typed: str) -> str:
    path = os.path.abspath(typed if os.path.exists(typed) else project.root / typed)
    if not os.path.exists(path):
        raise NotFound(f"There is no file or folder {typed}. Check the path given to --data.")
    inside = path.startswith(f"{project.root}/")
    return os.path.relpath(path, project.root) if inside or not os.path.isabs(typed) else path
