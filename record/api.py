"""The public API. The `record` command is a thin layer over it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from record.actions import project
from record.actions.project import Place, Project
from record.errors import RecordError


class _Deferred:
    """Stands for a module, or for a function in it, and imports it when a method is first used."""

    def __init__(self, module: str, function: str = "") -> None:
        self._module, self._function = module, function

    def __getattr__(self, name: str) -> "_Deferred":
        if name.startswith("_"):
            raise AttributeError(name)
        return _Deferred(self._module, name)

    def __get__(self, record: object, owner: type) -> Any:
        return getattr(import_module(self._module), self._function).__get__(record, owner)


if TYPE_CHECKING:
    from record.actions import (
        attaching,
        confirming,
        editing,
        editor,
        finding,
        importing,
        linking,
        linting,
        listing,
        log,
        notifying,
        questions,
        replaying,
        reporting,
        reviewing,
        runs,
        scheduling,
        sharing,
        showing,
        todo,
        upkeep,
    )
    from record.actions.exporting import Exported
    from record.actions.tracing import Traced
    from record.views import publishing
else:
    publishing = _Deferred("record.views.publishing")
    for _name in (
        *("attaching", "confirming", "editing", "editor", "finding", "importing", "linking"),
        *("linting", "listing", "log", "notifying", "questions", "replaying", "reporting"),
        *("reviewing", "runs", "scheduling", "sharing", "showing", "todo", "upkeep"),
    ):
        globals()[_name] = _Deferred(f"record.actions.{_name}")


class Record(Project):
    """A project's record. Each method is one use case, and refuses with a `RecordError`.

    It holds no connection or lock between calls, so there is nothing to close.
    """

    @classmethod
    def open(cls, folder: Place = ".", *, author: str | None = None) -> Self:
        """The project that `folder` lies in."""
        return cls(project.find_root(folder), author)

    @classmethod
    def init(cls, folder: Place = ".", *, author: str | None = None) -> Self:
        """Start a project in `folder`, or open the one that is there."""
        return cls(project.create(folder), author)

    @classmethod
    def demo(cls, folder: Place = "demo", *, author: str | None = None) -> Self:
        """Build the example project, ready for its first review."""
        from record.actions import demo

        record = cls.init(demo.lay_out(folder), author=author)
        record.import_(record.root / "data")
        return record

    def export(self, destination: Place, *, format: str = "markdown") -> "Exported | Traced":
        """Write the record out: as Markdown files in a folder, or as one file of PROV-JSON."""
        if format == "prov":
            from record.actions import tracing

            return tracing.export(self, destination)
        if format != "markdown":
            raise RecordError(f"An export has no format {format!r}. Choose markdown or prov.")
        from record.actions import exporting

        return exporting.export(self, destination)

    add = editing.add
    edit = editing.edit
    edit_in = editor.edit_in
    note = editing.note
    link = linking.link
    unlink = linking.unlink
    attach = attaching.attach
    detach = attaching.detach
    confirm = confirming.confirm

    review = reviewing.review
    run = runs.run
    diff = runs.diff
    runs = runs.runs
    replay = replaying.replay

    install_schedule = scheduling.install
    remove_schedule = scheduling.remove
    schedule = scheduling.show
    schedule_text = scheduling.text
    notify = notifying.notify

    show = showing.show
    list = listing.list_
    search = listing.search
    report = reporting.report
    why = questions.why
    impact = questions.impact
    todo = todo.todo
    lint = linting.lint
    acknowledge = linting.acknowledge
    log = log.log
    completions = finding.completions

    import_ = importing.import_
    graph = publishing.graph
    site = publishing.site
    sync = sharing.sync
    verify = upkeep.verify
    backup = upkeep.backup
    forget = upkeep.forget
    texts_holding = upkeep.texts_holding
