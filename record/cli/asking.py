"""The commands that answer questions about the record."""

from typing import Annotated, Literal

from typer import Argument, Option

from record.cli.frame import (
    Answer,
    Code,
    Everything,
    Limit,
    MaybeCode,
    Session,
    command,
    complete_code,
    record,
    screen,
)

Kind = Annotated[str | None, Option(help="Only this kind.")]
Status = Annotated[str | None, Option(help="Only this status.")]
Standing = Annotated[str | None, Option(help="Only this standing, or `contested`.")]
Tag = Annotated[str | None, Option(help="Only those with this tag.")]


@command("report", "record report --by check")
def report(
    by: Annotated[
        Literal["claim", "check"], Option(help="What to list.", case_sensitive=False)
    ] = "claim",
    everything: Everything = False,
) -> Answer:
    """Show which claims stand on which checks."""
    from record.views import report as views

    result = record().report()
    if Session.json and result.warnings:
        aside = screen()
        aside.warn(result.warnings)
        aside.flush()
    if by == "check":
        return Answer(
            result.by_check(), lambda out: views.by_check(out, result, everything=everything)
        )
    return Answer(result.claims, lambda out: views.by_claim(out, result, everything=everything))


@command("show", "record show THEORY-001")
def show(code: Code, everything: Everything = False) -> Answer:
    """Show an entry with its checks, links and notes."""
    from record.views import entries

    entry = record().show(code, fold=not everything)
    return Answer(entry, lambda out: entries.show(out, entry, everything=everything))


@command("why", "record why CLAIM-001")
def why(code: Code, everything: Everything = False) -> Answer:
    """Show what an entry stands on, down to the numbers."""
    from record.views import why as views

    answer = record().why(code)
    return Answer(answer, lambda out: views.why(out, answer, everything=everything))


@command("impact", "record impact THEORY-001\nrecord impact checks/voter.py::drift")
def impact(
    of: Annotated[str, Argument(help="A code or a check.", autocompletion=complete_code)],
) -> Answer:
    """Show what would be undermined if this fell."""
    from record.views import impact as views

    answer = record().impact(of)
    return Answer(answer.undermined, lambda out: views.impact(out, answer))


@command("list", "record list --kind claim --standing undermined")
def list_(
    kind: Kind = None, status: Status = None, standing: Standing = None, tag: Tag = None
) -> Answer:
    """List entries."""
    from record.views import listing as views

    lines = record().list(kind=kind, status=status, standing=standing, tag=tag)
    return Answer(lines, lambda out: views.listing(out, lines))


@command("search", "record search voter 'replic*' --kind theory")
def search(
    words: Annotated[list[str], Argument(help='Words that must all occur; "a phrase"; a prefix*.')],
    kind: Kind = None,
    status: Status = None,
    standing: Standing = None,
    tag: Tag = None,
    limit: Limit = 20,
) -> Answer:
    """Search titles, bodies and notes."""
    from record.views import listing as views

    filters = {"kind": kind, "status": status, "standing": standing, "tag": tag}
    found = record().search(" ".join(words), **filters, limit=limit or None)
    return Answer(found, lambda out: views.hits(out, found, limit))


@command("log", "record log CLAIM-001")
def log(code: MaybeCode = None, limit: Limit = 50) -> Answer:
    """Show who changed what, and why."""
    from record.views import log as views

    changes = record().log(code, limit=limit or None)
    return Answer(changes, lambda out: views.log(out, changes, limit))


@command("todo", "record todo")
def todo(everything: Everything = False) -> Answer:
    """List what to do next, with the command for each."""
    from record.views import todo as views

    worklist = record().todo()
    return Answer(worklist.tasks, lambda out: views.todo(out, worklist, None if everything else 10))


@command("lint", "record lint paper.md src/")
def lint(
    paths: Annotated[
        list[str] | None, Argument(help="Manuscripts and code that cite the record.")
    ] = None,
    acknowledge: Annotated[
        str | None, Option(metavar="ID", help="Set a finding aside until its cause changes.")
    ] = None,
    reason: Annotated[str, Option(help="Why the finding can stand.", show_default=False)] = "",
    everything: Everything = False,
) -> Answer:
    """Find errors in the record and in what cites it."""
    from record.views import lint as views

    if acknowledge:
        finding = record().acknowledge(acknowledge, reason, *paths or ())
        return Answer(
            finding, f"Acknowledged {finding.name} on {finding.code}, until its cause changes."
        )
    result = record().lint(*paths or ())
    return Answer(result, lambda out: views.lint(out, result, everything=everything), result.ok)
