"""What every command shares: finding the project, --json, and how a result is shown."""

import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

import typer

from record.errors import RecordError

if TYPE_CHECKING:
    from record.project import Project
    from record.views.terminal.screen import Screen


class Answer(NamedTuple):
    data: object
    """What --json prints."""
    view: "Callable[[Screen], None] | str"
    ok: bool = True


class Command(NamedTuple):
    function: Callable[..., Answer]
    example: str


class Session:
    """What the command line has asked for, beyond the command itself."""

    json = False
    answered = False


_DASHED_TEXT = re.compile(r"-[^A-Za-z-]|-+[^\s=]*\s")
COMMANDS: dict[str, Command] = {}
F = TypeVar("F", bound=Callable[..., Answer])


def command(name: str, example: str) -> Callable[[F], F]:
    """Register a command. A name with a space in it belongs to a group."""

    def register(function: F) -> F:
        COMMANDS[name] = Command(function, example)
        return function

    return register


def project() -> "Project":
    """The project that the working folder lies in. Typed paths are taken from that folder."""
    from record.project import Project
    from record.project_folder import find_root

    return Project(find_root("."), working_folder=Path.cwd(), warn=_warn)


def _warn(text: str) -> None:
    out = screen(errors=True)
    out.warn([text])
    out.flush()


def screen(*, errors: bool = False) -> "Screen":
    """Where to print. With --json, whatever is not the JSON value goes to standard error."""
    from record.views.terminal.screen import Screen

    return Screen(errors=errors or Session.json)


def complete_code(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    from record.state.resolve import completions
    from record.views.terminal.screen import safe

    with suppress(RecordError, OSError):
        enter(context.find_root().params.get("directory"))
        found = completions(project(), incomplete)
        # The shell keeps only what starts as the typed text does.
        return [(incomplete + code[len(incomplete) :], safe(title[:50])) for code, title in found]
    return []


Code = Annotated[str, typer.Argument(help="An entry's code.", autocompletion=complete_code)]
Codes = Annotated[
    list[str] | None, typer.Argument(help="Entries' codes.", autocompletion=complete_code)
]
MaybeCode = Annotated[
    str | None, typer.Argument(help="An entry's code.", autocompletion=complete_code)
]
Reason = Annotated[str, typer.Option(help="Why, for the log.", show_default=False)]
Everything = Annotated[bool, typer.Option("--all", help="Leave nothing out.")]
Limit = Annotated[int, typer.Option(min=0, max=10**9, help="How many at most; 0 for all.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Directory = Annotated[
    str | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")
]


def enter(directory: str | None) -> None:
    if directory and not os.path.isdir(directory):
        raise RecordError(
            f"There is no folder {directory}. Check the name given to -C.",
            code="not-found",
            path=directory,
        )
    if directory:
        os.chdir(directory)


def split_arguments(text: str) -> list[str]:
    """The words of a command line that was given as one option."""
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        raise RecordError(
            f"{text!r} has a quote that is never closed. Close it.", code="bad-option", text=text
        ) from None


def split_pairs(given: list[str] | None, separator: str, example: str) -> list[tuple[str, str]]:
    """The two halves of each value of an option such as --env NAME=VALUE."""
    pairs = []
    for text in given or ():
        name, found, value = text.partition(separator)
        if not found:
            raise RecordError(
                f"{text!r} lacks its {separator!r}. Write it like {example}.",
                code="bad-option",
                text=text,
            )
        pairs.append((name, value))
    return pairs


def shielded(arguments: Sequence[str]) -> list[str]:
    """Hide the dash of a text such as "-0.3 was the drift", which no option looks like."""
    return [
        "\0" + argument if _DASHED_TEXT.match(argument) and not before.startswith("-") else argument
        for before, argument in pairwise(["", *arguments])
    ]


def _unshielded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unshielded, value))
    return value.removeprefix("\0") if isinstance(value, str) else value


def framed(function: Callable[..., Answer]) -> Callable[..., None]:
    """The function as typer sees it: with --json and -C, printing its answer."""

    def run(*, as_json: bool, directory: str | None, **arguments: Any) -> None:
        Session.json |= as_json
        enter(directory)
        answer = function(**{name: _unshielded(value) for name, value in arguments.items()})
        if Session.json:
            print_json(answer.data)
        else:
            out = screen()
            if isinstance(answer.view, str):
                for line in answer.view.split("\n"):
                    out.line(line, clip=False)
            else:
                answer.view(out)
            out.flush()
        raise typer.Exit(0 if answer.ok else 1)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        *inspect.signature(function).parameters.values(),
        inspect.Parameter("as_json", keyword, default=False, annotation=Json),
        inspect.Parameter("directory", keyword, default=None, annotation=Directory),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = function.__doc__
    return run


def print_json(data: object) -> None:
    Session.answered = True
    text = json.dumps(data, default=_fields, allow_nan=False)
    with suppress(BrokenPipeError):
        sys.stdout.write(text + "\n")
        sys.stdout.flush()


def _fields(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    fields = vars(value)
    # `from` is a keyword in Python, and a key in the JSON.
    return (
        {name.rstrip("_"): part for name, part in fields.items()} if "from_" in fields else fields
    )
