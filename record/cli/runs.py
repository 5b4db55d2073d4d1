"""The commands that try a check, and that show, replay and compare runs."""

from typing import Annotated

from typer import Argument, Option

from record.cli.frame import (
    Answer,
    Limit,
    command,
    complete_code,
    project,
    split_arguments,
    split_pairs,
)

RunId = Annotated[str, Argument(help="A run's id, or the start of it.")]


@command("try", "record try checks/voter.py::drift --seed 7")
def try_(
    ref: Annotated[str, Argument(help="A check, attached or not.")],
    seed: Annotated[int | None, Option(help="Its seed; by default a fresh one.")] = None,
    args: Annotated[str | None, Option(help="A script's arguments, quoted as one text.")] = None,
    env: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Set a variable for it. Repeatable.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Its deadline.")] = None,
) -> Answer:
    """Run a check in a scratch copy, and record nothing."""
    from record.actions.challenging.try_check import try_check
    from record.views.terminal import runs as views

    result = try_check(
        project(),
        ref,
        seed=seed,
        args=None if args is None else split_arguments(args),
        env=dict(split_pairs(env, "=", "--env TOL=0.01")),
        timeout=timeout,
    )
    return Answer(result, lambda out: views.trial(out, result), result.outcome == "passed")


@command("runs", "record runs THEORY-001")
def runs(
    of: Annotated[
        str | None, Argument(help="A code, a check or a run.", autocompletion=complete_code)
    ] = None,
    limit: Limit = 50,
) -> Answer:
    """List runs, or show one whole."""
    from record.actions.reviewing.runs import run, runs
    from record.views.terminal import runs as views

    if of and "." not in of and "-" not in of:
        one = run(project(), of)
        return Answer(one, lambda out: views.whole(out, one))
    found = runs(project(), of, limit=limit or None)
    return Answer(found, lambda out: views.listing(out, found, limit))


@command("replay", "record replay 3f9c2a71")
def replay(
    run: RunId,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Build the run's own Python environment, with uv.")
    ] = False,
) -> Answer:
    """Run a stored run again, and compare the numbers."""
    from record.actions.reviewing.replay import replay
    from record.views.terminal import runs as views

    result = replay(project(), run, rebuild=rebuild)
    return Answer(result, lambda out: views.replay(out, result), result.reproduced)


@command("diff", "record diff 3f9c2a71 b04e55d9")
def diff(first: RunId, second: RunId) -> Answer:
    """Show what changed between two runs."""
    from record.actions.reviewing.runs import diff
    from record.views.terminal import runs as views

    result = diff(project(), first, second)
    return Answer(result, lambda out: views.diff(out, result))
