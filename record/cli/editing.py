"""The commands that add, edit, link and annotate entries."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from record.cli.frame import (
    Answer,
    Code,
    Reason,
    Session,
    command,
    project,
    split_pairs,
)
from record.errors import BadText, RecordError

Text = Annotated[str | None, Option(help="What the entry asserts, beyond its title.")]
Body = Annotated[str | None, Option(help="The body, in Markdown.")]
BodyFile = Annotated[
    str | None, Option(metavar="FILE", help="Read the body from a file; - for standard input.")
]
Status = Annotated[str | None, Option(help="Such as Proposed, Active or Rejected.")]
Tags = Annotated[list[str] | None, Option("--tag", help="Add a tag. Repeatable.")]
Fields = Annotated[
    list[str] | None, Option("--field", metavar="NAME=VALUE", help="Set a free field. Repeatable.")
]
NoCheck = Annotated[str | None, Option(metavar="REASON", help="Why it has no check.")]
LinkType = Annotated[str, Argument(help="Such as rests_on, narrows or corroborates.")]


@command(
    "add",
    'record add theory "Voters drift" --check checks/voter.py::drift\n'
    'record add claim "Authority spreads" --link rests_on:THEORY-001',
)
def add(
    kind: Annotated[str, Argument(help="Such as theory, claim, note or case.")],
    title: Annotated[str, Argument(help="What it asserts, in a sentence.")],
    code: Annotated[str | None, Option(help="Its code; by default the next free one.")] = None,
    statement: Text = None,
    body: Body = None,
    body_file: BodyFile = None,
    status: Status = None,
    tags: Tags = None,
    fields: Fields = None,
    link: Annotated[
        list[str] | None, Option(metavar="TYPE:CODE", help="Link it. Repeatable.")
    ] = None,
    check: Annotated[
        list[str] | None, Option(metavar="REF", help="Attach a check. Repeatable.")
    ] = None,
    no_check: NoCheck = None,
    reason: Reason = "",
) -> Answer:
    """Add an entry, and print its code."""
    from record.actions.editing.entries import add

    made = add(
        project(),
        kind,
        title,
        code=code,
        statement=statement,
        body=_body(body, body_file),
        status=status,
        tags=tags or (),
        fields=_fields(fields),
        links=split_pairs(link, ":", "--link rests_on:THEORY-001"),
        checks=check or (),
        no_check=no_check,
        reason=reason,
    )
    return Answer({"code": made}, made)


@command(
    "edit",
    "record edit CLAIM-001 --status Active --reason 'ruled on'\nrecord edit CLAIM-001",
)
def edit(
    code: Code,
    title: Annotated[str | None, Option(help="The new title.")] = None,
    statement: Text = None,
    body: Body = None,
    body_file: BodyFile = None,
    status: Status = None,
    tags: Tags = None,
    untag: Annotated[list[str] | None, Option(help="Remove a tag. Repeatable.")] = None,
    fields: Fields = None,
    no_check: NoCheck = None,
    minor: Annotated[bool, Option("--minor", help="A typo fix, which is no rewording.")] = False,
    resume: Annotated[
        str | None, Option(metavar="FILE", help="Go on with a draft that was refused.")
    ] = None,
    reason: Reason = "",
) -> Answer:
    """Edit an entry; with no option, in $EDITOR.

    An empty value clears a statement, a body or a field.
    """
    from record.actions.editing.editor import edit_in
    from record.actions.editing.entries import edit

    texts = (title, statement, body, body_file, status, no_check)
    if all(text is None for text in texts) and not (tags or untag or fields):
        done = edit_in(project(), code, _open_editor, resume=resume, minor=minor, reason=reason)
    elif resume:
        raise RecordError(
            "--resume opens the editor, so it takes no other option to edit with.",
            code="bad-option",
        )
    else:
        done = edit(
            project(),
            code,
            title=title,
            statement=statement,
            body=_body(body, body_file),
            status=status,
            tags=tags or (),
            untag=untag or (),
            fields={name: value or None for name, value in _fields(fields).items()},
            no_check=no_check,
            minor=minor,
            reason=reason,
        )
    said = f"Edited {done.code}: {', '.join(done.changed)}." if done.changed else "Nothing changed."
    if done.reworded:
        said += "\nWhat was fitted to its old words is unconfirmed; `record todo` lists it."
    return Answer(done, said)


@command("link", "record link CLAIM-001 rests_on THEORY-001 --caveat 'in expectation only'")
def link(
    source: Code,
    type: LinkType,
    target: Code,
    caveat: Annotated[str | None, Option(help="A qualification that goes with the link.")] = None,
    reason: Reason = "",
) -> Answer:
    """Link two entries."""
    from record.actions.editing.link import link

    made = link(project(), source, type, target, caveat=caveat, reason=reason)
    return Answer(made, f"Linked: {made.source} {made.type} {made.target}")


@command("unlink", "record unlink CLAIM-001 rests_on THEORY-001")
def unlink(source: Code, type: LinkType, target: Code, reason: Reason = "") -> Answer:
    """Retract a link."""
    from record.actions.editing.link import unlink

    gone = unlink(project(), source, type, target, reason=reason)
    return Answer(gone, f"Retracted: {gone.source} {gone.type} {gone.target}")


@command("note", 'record note THEORY-001 "Followed the proof of Lemma 2." --title "by hand"')
def note(
    code: Code,
    text: Annotated[str, Argument(help="The note, in Markdown; - for standard input.")],
    title: Annotated[str, Option(help="Its topic.", show_default=False)] = "",
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="By default today.")] = None,
) -> Answer:
    """Write a dated note on an entry."""
    from record.actions.editing.entries import note

    done = note(project(), code, _read("-") if text == "-" else text, title=title, date=date)
    return Answer(done, f"Noted on {done.code}, dated {done.date}.")


def _fields(given: list[str] | None) -> dict[str, str]:
    return dict(split_pairs(given, "=", "--field doi=10.1000/182"))


def _body(body: str | None, file: str | None) -> str | None:
    if body is not None and file is not None:
        raise RecordError("Give either --body or --body-file, not both.", code="bad-option")
    return body if file is None else _read(file)


def _read(file: str) -> str:
    from record.support.limits import MOST_FILE
    from record.support.text import decode

    with sys.stdin.buffer if file == "-" else open(file, "rb") as stream:
        content = stream.read(MOST_FILE + 1)
    if len(content) > MOST_FILE:
        raise RecordError(
            f"{file} is over the limit of {MOST_FILE >> 20} MB. Shorten it.",
            code="over-limit",
            path=file,
        )
    try:
        return decode(content)
    except BadText as error:
        raise RecordError(
            f"{file}:{error.line}: {error}.", code="bad-text", path=file, line=error.line
        ) from None


def _open_editor(path: Path) -> None:
    import subprocess

    editor = os.getenv("VISUAL") or os.getenv("EDITOR") or (sys.stdin.isatty() and "vi")
    if not editor:
        raise RecordError(
            "There is no editor to open. Set $EDITOR, or edit with options such as --title.",
            code="no-editor",
        )
    # Through the shell, as git does, so that $EDITOR may have arguments.
    done = subprocess.run(
        ["sh", "-c", f'{editor} "$1"', "sh", path], stdout=2 if Session.json else None
    )
    if done.returncode:
        raise RecordError(
            f"The editor ({editor}) left with status {done.returncode}.",
            code="editor-failed",
            status=done.returncode,
        )
