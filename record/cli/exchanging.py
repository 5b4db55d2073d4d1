"""The commands that bring the record in, take it out, share it and look after it."""

from typing import Annotated, Literal

from typer import Argument, Option

from record.cli.frame import Answer, Reason, command, record, screen
from record.errors import RecordError


@command("import", "record import record/ --follow\nrecord import pasted.txt --code NOTE-012")
def import_(
    paths: Annotated[list[str], Argument(help="Markdown files and folders.")],
    kind: Annotated[
        str | None, Option(help="The kind of files whose names start with a number.")
    ] = None,
    code: Annotated[str | None, Option(help="The code of the one file given.")] = None,
    minor: Annotated[
        bool, Option("--minor", help="The edits are typo fixes, and no rewordings.")
    ] = False,
    follow: Annotated[
        bool | None,
        Option(help="Have review and lint take in later edits, or stop that.", show_default=False),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
) -> Answer:
    """Import Markdown entries, or their latest edits."""
    from record.views import exchange
    from record.views.progress import progress_bar

    with progress_bar(screen(errors=True)) as bar:
        result = record().import_(
            *paths,
            kind=kind,
            code=code,
            minor=minor,
            follow=follow,
            dry_run=dry_run,
            progress=lambda done, total: bar(done, total, "reading" if done < total else "storing"),
        )
    if follow is False:
        return Answer(result, f"No longer following {', '.join(paths)}.")
    return Answer(result, lambda out: exchange.imported(out, result), not result.conflicts)


@command("export", "record export markdown/\nrecord export provenance.json --format prov")
def export(
    destination: Annotated[str, Argument(help="A folder; for prov, a file.")],
    format: Annotated[
        Literal["markdown", "prov"],
        Option(help="Markdown files, or W3C PROV-JSON.", case_sensitive=False),
    ] = "markdown",
) -> Answer:
    """Write the record out."""
    from record.views import exchange

    done = record().export(destination, format=format)
    return Answer(done, lambda out: exchange.exported(out, done))


@command("sync", "record sync && git add journal && git commit -m 'Share the record'")
def sync(
    keep: Annotated[
        bool, Option("--keep", help="Copy in the changes that this journal lacks.")
    ] = False,
    drop: Annotated[
        bool, Option("--drop", help="Set aside the changes that this journal lacks.")
    ] = False,
) -> Answer:
    """Share the record through the journal/ folder."""
    from record.views import exchange

    result = record().sync(keep=keep, drop=drop)
    return Answer(result, lambda out: exchange.synced(out, result))


@command("verify", "record verify")
def verify(
    head: Annotated[
        str | None, Option(metavar="HASH", help="An earlier head that must be in the history.")
    ] = None,
    repair: Annotated[
        bool, Option("--repair", help="Rebuild the current state from the changes.")
    ] = False,
) -> Answer:
    """Check that nothing was altered or removed."""
    from record.actions.upkeep import Verified
    from record.errors import DamagedStore
    from record.views import exchange

    try:
        result = record().verify(head=head, repair=repair)
    except DamagedStore as error:
        result = Verified(False, "", 0, [str(error)])
    return Answer(result, lambda out: exchange.verified(out, result), result.ok)


@command("backup", "record backup ../record-backup.db")
def backup(file: Annotated[str, Argument(help="A new file.")]) -> Answer:
    """Make a consistent copy of the store."""
    path = record().backup(file)
    return Answer({"path": path}, f"Backed up to {path}")


@command(
    "forget", "record forget --find 'sk-live'\nrecord forget 9b1c04e7aa52 --reason 'an API key'"
)
def forget(
    hash: Annotated[str | None, Argument(help="A stored text's hash, or the start of it.")] = None,
    find: Annotated[
        str | None, Option(metavar="WORDS", help="Only list the texts that hold these words.")
    ] = None,
    reason: Reason = "",
) -> Answer:
    """Remove a stored text for good."""
    from record.views import exchange

    if find is not None and hash is None:
        found = record().texts_holding(find)
        lines = [
            f"{name[:12]}  {path or 'a body, a note, or the output or results of a run'}"
            for name, path in found.items()
        ]
        data = [{"hash": name, "path": path} for name, path in found.items()]
        return Answer(data, "\n".join(lines) or "No stored text holds those words.")
    if hash is None or find is not None:
        raise RecordError("Give either a hash to forget, or --find WORDS to look for one.")
    result = record().forget(hash, reason=reason)
    return Answer(result, lambda out: exchange.forgotten(out, result))
