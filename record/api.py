"""The public API. The `record` command is a thin layer over it."""

from typing import Self

from record.actions import (
    attaching,
    confirming,
    demo,
    editing,
    editor,
    exporting,
    finding,
    importing,
    linking,
    linting,
    listing,
    log,
    project,
    questions,
    replaying,
    reporting,
    reviewing,
    runs,
    sharing,
    showing,
    todo,
    upkeep,
)
from record.actions.project import Place, Project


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
        record = cls.init(demo.lay_out(folder), author=author)
        record.import_(record.root / "data")
        return record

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
    export = exporting.export
    sync = sharing.sync
    verify = upkeep.verify
    backup = upkeep.backup
    forget = upkeep.forget
    texts_holding = upkeep.texts_holding
