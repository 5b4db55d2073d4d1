"""Edit an entry as a file, in the user's editor. No lock is held meanwhile."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from record.actions import drafting
from record.actions.editing.entries import Edited, edit
from record.errors import BadText, RecordError, nearest
from record.project import Project
from record.rules import fact_keys
from record.rules.facts import current_value, values_under
from record.state import resolve
from record.store import history, texts
from record.support.files import Place
from record.support.text import decode

_TEXTS = ("title", "statement", "status", "no_check")


def edit_in(
    project: Project,
    code: str,
    editor: Callable[[Path], None],
    *,
    resume: Place | None = None,
    minor: bool = False,
    reason: str = "",
) -> Edited:
    """Let `editor` change a file of the entry, then save what it changed.

    If that is refused, the file is kept, and `resume` takes it up again.
    """
    from record.markdown import front_matter

    with project.reading() as db:
        head = resolve.entry(db, code)
        entry_facts = history.live_facts(db, [head.id])[head.id]
        [body] = texts.strings(db, [current_value(entry_facts.get("body")) or ""]).values()
    parts: dict[str, Any] = {key: current_value(entry_facts.get(key)) or "" for key in _TEXTS}
    parts |= {
        "tags": list(values_under(entry_facts, fact_keys.TAG)),
        "fields": values_under(entry_facts, fact_keys.FIELD),
    }
    header = {key: value for key, value in parts.items() if value or key in ("statement", "tags")}
    path = Path(resume or project.local / "drafts" / f"{head.code}-{drafting.new_id(6)}.md")
    opened = f"{front_matter.dump(header)}\n{body}\n".encode()
    # A resumed draft is compared with what was first opened, or it would undo later edits.
    original = path.with_suffix(".opened")
    if resume is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(opened)
    elif not path.is_file():
        raise RecordError(
            f"There is no draft {resume}. Drafts are kept in {project.local}/drafts.",
            code="no-draft",
            path=str(resume),
        )
    try:
        editor(path)
        before = _read(original.read_bytes()) if original.exists() else parts | {"body": body}
        changes = _changes(before, _read(path.read_bytes()))
        since = max(fact.tick for live in entry_facts.values() for fact in live)
        # By now a sync may have given its code to another entry.
        with project.reading() as db:
            code = resolve.code_of(db, head.id)
        edited = edit(project, code, **changes, minor=minor, reason=reason, since=since)
    except (RecordError, OSError) as error:
        if not path.exists() or path.read_bytes() == opened:
            path.unlink(missing_ok=True)
            raise
        if resume is None:
            original.write_bytes(opened)
        cause = f"Line {error.line}: {error}." if isinstance(error, BadText) else str(error)
        raise RecordError(
            f"{cause}\nNothing was saved. Your text is kept in {path}\n"
            f"To go on with it: record edit {head.code} --resume {os.path.relpath(path)}",
            code="edit-refused",
            path=str(path),
        ) from None
    if path.resolve().is_relative_to(project.local):
        path.unlink()
        original.unlink(missing_ok=True)
    return edited


def _read(content: bytes) -> dict[str, Any]:
    from record.markdown import front_matter

    text = decode(content)
    source, start = front_matter.cut(text)
    if source is None:
        raise BadText("the file must start with its front matter, between lines of ---")
    parsed = front_matter.parse(source)
    header, lines = parsed.fields, parsed.lines
    for key, line in parsed.cut_short.items():
        raise BadText(f"YAML ends the value of {key} at the #; quote the whole value", line)
    shapes = {**dict.fromkeys(_TEXTS, str), "tags": list, "fields": dict}
    if isinstance(header.get("tags"), str):
        header["tags"] = header["tags"].split(",")
    for key, value in header.items():
        if key not in shapes:
            hint = nearest(key, shapes, otherwise="Put your own keys under `fields:`.")
            raise BadText(f"there is no key {key!r}. {hint.rstrip('.')}", lines[key])
        listed = value if key == "tags" and isinstance(value, list) else ()
        if value and not (
            isinstance(value, shapes[key]) and all(isinstance(v, str) for v in listed)
        ):
            raise BadText(f"{key} has the wrong shape; quote any value with : or [", lines[key])
    filled = {key: header.get(key) or shape() for key, shape in shapes.items()}
    return filled | {"body": drafting.prose(text[start:], "body")}


def _changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Only what the person changed, so that others' edits to the rest stand."""
    changes = {key: after[key] for key in (*_TEXTS, "body") if after[key] != before[key]}
    old, new = before["fields"], after["fields"]
    changes["fields"] = {
        name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)
    }
    changes["tags"] = [tag for tag in after["tags"] if tag not in before["tags"]]
    changes["untag"] = [tag for tag in before["tags"] if tag not in after["tags"]]
    return changes
