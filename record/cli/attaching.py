"""The commands that attach checks to entries, and that confirm what is in doubt."""

import shlex
from typing import Annotated, Any

from typer import Argument, Option

from record.cli.frame import (
    Answer,
    Code,
    Codes,
    Reason,
    command,
    project,
    split_arguments,
    split_pairs,
)
from record.errors import RecordError

_REF = "path.py::function, a pytest node id, a script or a notebook."
Ref = Annotated[str, Argument(help=_REF)]


@command("attach", "record attach THEORY-001 checks/voter.py::drift --timeout 600")
def attach(
    code: Code,
    ref: Annotated[str | None, Argument(help=_REF)] = None,
    new: Annotated[bool, Option("--new", help="Write a starting check, at REF if given.")] = False,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Its deadline.")] = None,
    every: Annotated[
        str | None, Option(metavar="INTERVAL", help="Its review interval, such as 12h or 1w.")
    ] = None,
    data: Annotated[
        list[str] | None, Option(metavar="PATH", help="An input to keep a copy of. Repeatable.")
    ] = None,
    pass_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="What a script prints when it passes.")
    ] = None,
    fail_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="What a script prints when it fails.")
    ] = None,
    exit_status: Annotated[
        bool, Option("--exit-status", help="Judge a script by its exit status alone.")
    ] = False,
    args: Annotated[
        str, Option(help="A script's arguments, quoted as one text.", show_default=False)
    ] = "",
    env: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Fix a variable for it. Repeatable.")
    ] = None,
    reason: Reason = "",
) -> Answer:
    """Attach a check to an entry."""
    options: dict[str, Any] = {
        "timeout": timeout,
        "every": every,
        "data": data or (),
        "pass_pattern": pass_pattern,
        "fail_pattern": fail_pattern,
        "exit_status": exit_status,
        "args": split_arguments(args),
        "env": dict(split_pairs(env, "=", "--env TOL=0.01")),
        "reason": reason,
    }
    if new:
        from record.actions.starting.new_check import attach_new

        done = attach_new(project(), code, ref, **options)
        said = f"Wrote {done.ref} and attached it to {done.code}."
        return Answer(done, f"{said}\nFill it in, then run `record try {shlex.quote(done.ref)}`.")
    if ref is None:
        raise RecordError("Name a check, or write a starting one with --new.", code="bad-option")
    from record.actions.editing.attach import attach

    done = attach(project(), code, ref, **options)
    return Answer(done, f"Attached {done.ref} to {done.code}.")


@command("detach", "record detach THEORY-001 checks/voter.py::drift")
def detach(code: Code, ref: Ref, reason: Reason = "") -> Answer:
    """Take a check off an entry."""
    from record.actions.editing.attach import detach

    done = detach(project(), code, ref, reason=reason)
    return Answer(done, f"Detached {done.ref} from {done.code}. Its runs are kept.")


@command("move", "record move checks/voter.py checks/voting.py\nrecord move a.py::old a.py::new")
def move(old: Ref, new: Ref, reason: Reason = "") -> Answer:
    """Follow a check that was renamed, with its history."""
    from record.actions.editing.move import move

    done = move(project(), old, new, reason=reason)
    lines = [f"Moved {each.from_} to {each.to}, on {', '.join(each.entries)}." for each in done]
    return Answer(done, "\n".join(lines))


@command(
    "confirm",
    "record confirm CLAIM-001\n"
    "record confirm THEORY-001 --check checks/voter.py::drift --reason 'the disk was full'\n"
    "record confirm --file results/simulation.npz --reason 'only a log line changed'",
)
def confirm(
    codes: Codes = None,
    check: Annotated[
        str | None, Option(metavar="REF", help="Only this check; a reason excuses its failures.")
    ] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="Vouch for a made file that is out of date.")
    ] = None,
    reason: Reason = "",
) -> Answer:
    """Say that what is in doubt still holds."""
    if bool(codes) == bool(file) or (file and check):
        raise RecordError("Give either entries' codes, or --file PATH.", code="bad-option")
    if file:
        from record.actions.reviewing.make import confirm_file

        vouched = confirm_file(project(), file, reason=reason)
        return Answer(vouched, f"{vouched.path} counts as current until its inputs change again.")
    from record.actions.editing.confirm import confirm

    done = confirm(project(), *codes or (), check=check, reason=reason)
    lines = [
        f"Confirmed {each.code}: {', '.join(each.cleared)}."
        if each.cleared
        else f"{each.code} had nothing to confirm."
        for each in done
    ]
    return Answer(done, "\n".join(lines))
