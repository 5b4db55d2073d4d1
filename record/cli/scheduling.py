"""The commands that keep reviews going unattended."""

from typing import Annotated

from typer import Option

from record.cli.frame import Answer, command, project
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
        Option(
            "--print",
            metavar="FORM",
            help="Install nothing; print it for cron, systemd, launchd or github.",
        ),
    ] = None,
) -> Answer:
    """Have cron run `review --due` on this project."""
    from record.actions.scheduling.schedule import install_schedule, schedule_text
    from record.views.terminal import schedule as views

    if form is not None:
        text = schedule_text(project(), form, every=every, cron=cron, cluster=cluster)
        return Answer({"text": text}, text.removesuffix("\n"))
    result = install_schedule(project(), every=every, cron=cron, cluster=cluster)
    return Answer(result, lambda out: views.schedule(out, result))


@command("schedule show", "record schedule show")
def show() -> Answer:
    """Show the next scheduled review, and how the last one went."""
    from record.actions.scheduling.schedule import schedule
    from record.views.terminal import schedule as views

    result = schedule(project())
    return Answer(result, lambda out: views.schedule(out, result))


@command("schedule remove", "record schedule remove")
def remove() -> Answer:
    """Take this project's line out of the crontab."""
    from record.actions.scheduling.schedule import remove_schedule

    removed = remove_schedule(project())
    said = "Removed the schedule." if removed else "The crontab has no line for this project."
    return Answer({"removed": removed}, said)


@command("schedule run", "record schedule run")
def run(cron: Cron = None, cluster: Cluster = None) -> Answer:
    """Run the scheduled job now: `review --due`, logged."""
    from record.actions.scheduling import scheduled_job
    from record.errors import RecordError
    from record.project_folder import find_root

    last = scheduled_job.run(find_root("."), cron, cluster)
    if last.status not in (0, 1):
        said = last.output.strip().removeprefix("error: ")
        raise RecordError(
            said or "The review was stopped. Whatever had finished is kept.",
            code="scheduled-review-failed",
            status=last.status,
        )
    return Answer(last, last.output.rstrip(), last.status == 0)


@command("notify", "record notify --test")
def notify(
    test: Annotated[bool, Option("--test", help="Send a test to each destination.")] = False,
    discard: Annotated[bool, Option("--discard", help="Give up on those that wait.")] = False,
) -> Answer:
    """Send the notifications that are waiting."""
    from record.actions.scheduling.notify import notify
    from record.views.terminal import schedule as views

    result = notify(project(), test=test, discard=discard)
    return Answer(result, lambda out: views.delivery(out, result), not result.warnings)
