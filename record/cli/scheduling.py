"""The commands that keep reviews going unattended."""

from typing import Annotated

from typer import Option

from record.cli.frame import Answer, command, record
from record.cli.reviewing import Cluster

Cron = Annotated[
    str | None, Option("--cron", metavar="EXPR", help="Five cron fields, in local time.")
]


@command(
    "schedule install",
    "record schedule install --every daily\nrecord schedule install --print systemd",
)
def install(
    every: Annotated[
        str | None, Option(metavar="hourly|daily|weekly", help="By default daily.")
    ] = None,
    cron: Cron = None,
    cluster: Cluster = None,
    form: Annotated[
        str | None,
        Option("--print", metavar="cron|systemd|github", help="Print it, and install nothing."),
    ] = None,
) -> Answer:
    """Have cron run `review --due` on this project."""
    from record.views import schedule as views

    if form is not None:
        text = record().schedule_text(form, every=every, cron=cron, cluster=cluster)
        return Answer({"text": text}, text.removesuffix("\n"))
    result = record().install_schedule(every=every, cron=cron, cluster=cluster)
    return Answer(result, lambda out: views.schedule(out, result))


@command("schedule show", "record schedule show")
def show() -> Answer:
    """Show the next scheduled review, and how the last one went."""
    from record.views import schedule as views

    result = record().schedule()
    return Answer(result, lambda out: views.schedule(out, result))


@command("schedule remove", "record schedule remove")
def remove() -> Answer:
    """Take this project's line out of the crontab."""
    removed = record().remove_schedule()
    said = "Removed the schedule." if removed else "The crontab has no line for this project."
    return Answer({"removed": removed}, said)


@command("schedule run", "record schedule run")
def run(cron: Cron = None, cluster: Cluster = None) -> Answer:
    """Run the scheduled job now: `review --due`, logged."""
    from record.actions import project, unattended
    from record.errors import RecordError

    last = unattended.run(project.find_root("."), cron, cluster)
    if last.status not in (0, 1):
        said = last.output.strip().removeprefix("error: ")
        raise RecordError(said or "The review was stopped. Whatever had finished is kept.")
    return Answer(last, last.output.rstrip(), last.status == 0)


@command("notify", "record notify --test")
def notify(
    test: Annotated[bool, Option("--test", help="Send a test to each destination.")] = False,
    discard: Annotated[bool, Option("--discard", help="Give up on those that wait.")] = False,
) -> Answer:
    """Send the notifications that are waiting."""
    from record.views import schedule as views

    result = record().notify(test=test, discard=discard)
    return Answer(result, lambda out: views.delivery(out, result), not result.warnings)
