"""The commands that run checks, and those that show their runs."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from record.cli.frame import Answer, Codes, Limit, command, complete_code, record, screen

if TYPE_CHECKING:
    from record.actions.reviewing import Review
    from record.api import Record
    from record.views.screen import Screen

RunId = Annotated[str, Argument(help="A run's id, or the start of it.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


@command("demo", "record demo")
def demo(folder: Annotated[str, Argument(help="Where to build it.")] = "demo") -> Answer:
    """Build the example project, review it and report."""
    import shlex

    from record.api import Record
    from record.views import report
    from record.views.screen import dim

    project = Record.demo(folder)
    reviewed = _watched(project)
    result = project.report()

    def view(out: "Screen") -> None:
        out.line()
        report.by_claim(out, result)
        out.line()
        out.line(dim(f"Next: record -C {shlex.quote(folder)} show THEORY-899"), clip=False)

    data = {"root": project.root, "review": reviewed, "report": result.claims}
    return Answer(data, view, reviewed.ok)


@command(
    "review", "record review\nrecord review CLAIM-001 --note 'Followed each step of the proof.'"
)
def review(
    codes: Codes = None,
    changed: Annotated[bool, Option("--changed", help="Only what is not passed now.")] = False,
    due: Annotated[
        bool, Option("--due", help="Only what is not passed, or past its interval.")
    ] = False,
    within: Annotated[
        str | None,
        Option(metavar="INTERVAL", help="With --due, also what would be overdue by then."),
    ] = None,
    seed: Annotated[
        int | None, Option(help="One seed for every check; by default fresh ones.")
    ] = None,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", help="Checks at once; by default one for each core.")
    ] = None,
    note: Annotated[
        str, Option(help="Your own words, for the dated notes.", show_default=False)
    ] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would run.")] = False,
    cluster: Cluster = None,
    junit: Annotated[str | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    summary: Annotated[
        str | None, Option(metavar="FILE", help="Also write a Markdown summary.")
    ] = None,
) -> Answer:
    """Run the checks, and write dated notes.

    Given codes, it runs the checks on and beneath those entries.
    """
    from record.views import review as views

    project, reports = record(), [name for name in (junit, summary) if name is not None]
    if reports:
        from record.views import ci

        ci.check_places(reports, dry_run=dry_run)
    which = {"changed": changed, "due": due, "within": within, "dry_run": dry_run}
    how = {"seed": seed, "jobs": jobs, "note": note, "cluster": cluster, "describe": bool(reports)}
    result = _watched(project, *codes or (), **which, **how)
    if reports:
        ci.write(result, junit, summary)
    return Answer(
        result, lambda out: (views.plan if dry_run else views.result)(out, result), result.ok
    )


def _watched(project: "Record", *codes: str, **options: Any) -> "Review":
    from record.views.progress import Live, progress_bar

    out = screen()
    with progress_bar(out) as bar:
        return project.review(*codes, **options, observer=Live(out, bar))


@command("runs", "record runs THEORY-001")
def runs(
    of: Annotated[
        str | None, Argument(help="A code, a check or a run.", autocompletion=complete_code)
    ] = None,
    limit: Limit = 50,
) -> Answer:
    """List runs, or show one whole."""
    from record.views import runs as views

    if of and "." not in of and "-" not in of:
        run = record().run(of)
        return Answer(run, lambda out: views.whole(out, run))
    found = record().runs(of, limit=limit or None)
    return Answer(found, lambda out: views.listing(out, found, limit))


@command("replay", "record replay 3f9c2a71")
def replay(run: RunId) -> Answer:
    """Run a stored run again, and compare the numbers."""
    from record.views import runs as views

    result = record().replay(run)
    return Answer(result, lambda out: views.replay(out, result), result.reproduced)


@command("diff", "record diff 3f9c2a71 b04e55d9")
def diff(first: RunId, second: RunId) -> Answer:
    """Show what changed between two runs."""
    from record.views import runs as views

    result = record().diff(first, second)
    return Answer(result, lambda out: views.diff(out, result))
