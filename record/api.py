"""The public API: each use case as a method of `Record`."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from record.actions.challenging.challenge import challenge
from record.actions.challenging.try_check import try_check
from record.actions.depositing.reproduce import reproduce
from record.actions.editing.attach import attach, detach
from record.actions.editing.confirm import confirm
from record.actions.editing.editor import edit_in
from record.actions.editing.entries import add, edit, note
from record.actions.editing.link import link, unlink
from record.actions.editing.move import move
from record.actions.exporting.export import export
from record.actions.importing.import_files import import_
from record.actions.linting.lint import acknowledge, lint
from record.actions.paper.cited import cited
from record.actions.paper.quote import quote, quotes_of, unquote, update_quotes
from record.actions.paper.values import values
from record.actions.querying.changes import changes
from record.actions.querying.impact import impact
from record.actions.querying.listing import list_, search
from record.actions.querying.log import log
from record.actions.querying.report import report
from record.actions.querying.show import show
from record.actions.querying.todo import todo
from record.actions.querying.why import why
from record.actions.reviewing.make import confirm_file, describe_file, make
from record.actions.reviewing.replay import replay
from record.actions.reviewing.review import review
from record.actions.reviewing.runs import diff, run, runs
from record.actions.scheduling.notify import notify
from record.actions.scheduling.schedule import (
    install_schedule,
    remove_schedule,
    schedule,
    schedule_text,
)
from record.actions.sharing.maintenance import backup, forget, texts_holding, verify
from record.actions.sharing.sync import sync
from record.actions.starting.agent_guide import add_agent_guide
from record.actions.starting.check_files import write_check
from record.actions.starting.demo import build_demo
from record.actions.starting.new_check import add_with_new_check, attach_new
from record.project import Project
from record.project_folder import create, find_root
from record.support.files import Place
from record.views.publishing import graph, site

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _method(
    use_case: Callable[Concatenate[Project, Arguments], Result],
) -> Callable[Concatenate["Record", Arguments], Result]:
    """A method that calls a use case on the record's project."""

    @wraps(use_case)
    def method(self: "Record", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return use_case(self._project, *args, **kwargs)

    return method


class Record:
    """A project's record. Each method is one use case, and refuses with a `RecordError`.

    It holds no connection or lock between calls, so there is nothing to close.
    """

    def __init__(self, project: Project) -> None:
        self._project = project

    @classmethod
    def open(cls, folder: Place = ".", *, author: str | None = None) -> Self:
        """The project that `folder` lies in."""
        return cls(Project(find_root(folder), author))

    @classmethod
    def init(cls, folder: Place = ".", *, author: str | None = None) -> Self:
        """Start a project in `folder`, or open the one that is there."""
        return cls(Project(create(folder), author))

    @classmethod
    def demo(cls, folder: Place = "demo", *, author: str | None = None) -> Self:
        """Build the example project, ready for its first review."""
        return cls(build_demo(folder, author))

    @property
    def root(self) -> Path:
        """The project's folder."""
        return self._project.root

    add = _method(add)
    edit = _method(edit)
    edit_in = _method(edit_in)
    note = _method(note)
    link = _method(link)
    unlink = _method(unlink)
    attach = _method(attach)
    attach_new = _method(attach_new)
    add_with_new_check = _method(add_with_new_check)
    write_check = _method(write_check)
    add_agent_guide = _method(add_agent_guide)
    detach = _method(detach)
    confirm = _method(confirm)
    move = _method(move)
    confirm_file = _method(confirm_file)

    review = _method(review)
    make = _method(make)
    describe_file = _method(describe_file)
    try_check = _method(try_check)
    challenge = _method(challenge)
    run = _method(run)
    runs = _method(runs)
    diff = _method(diff)
    replay = _method(replay)

    install_schedule = _method(install_schedule)
    remove_schedule = _method(remove_schedule)
    schedule = _method(schedule)
    schedule_text = _method(schedule_text)
    notify = _method(notify)

    values = _method(values)
    quote = _method(quote)
    unquote = _method(unquote)
    update_quotes = _method(update_quotes)
    quotes_of = _method(quotes_of)
    cited = _method(cited)

    show = _method(show)
    list = _method(list_)
    search = _method(search)
    report = _method(report)
    changes = _method(changes)
    why = _method(why)
    impact = _method(impact)
    todo = _method(todo)
    log = _method(log)
    lint = _method(lint)
    acknowledge = _method(acknowledge)

    import_ = _method(import_)
    export = _method(export)
    sync = _method(sync)
    verify = _method(verify)
    backup = _method(backup)
    forget = _method(forget)
    texts_holding = _method(texts_holding)
    graph = _method(graph)
    site = _method(site)
    reproduce = staticmethod(reproduce)
