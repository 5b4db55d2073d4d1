"""Store the long parts of runs, and decide once and for all which of them are private."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from record.actions import privacy
from record.actions.private_inputs import PrivateInputs
from record.project import Project
from record.rules import withholding
from record.store import private_runs, texts
from record.store.draft import Draft
from record.store.private_runs import SharedTexts, TextNames, Waiting
from record.support.text import canonical
from record.worker.fingerprint import SOURCE, digest

if TYPE_CHECKING:
    from record.runner.result import Finished

_MOST_CAUSES = 5


@dataclass
class _Unshared:
    """What a batch of runs leaves on this machine alone."""

    contents: dict[str, texts.Stored] = field(default_factory=dict)
    full_texts: dict[str, TextNames] = field(default_factory=dict)
    waiting: dict[str, Waiting] = field(default_factory=dict)

    def keep(self, content: bytes, path: str | None = None) -> str:
        """Like `Draft.keep`."""
        if not content and path is None:
            return ""
        name = digest(content)
        self.contents[name] = texts.Stored(name, path, None, content)
        return name


class RunTexts:
    """Serves all the runs of one review."""

    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._private = PrivateInputs(project.root)
        self._quotable = cache(withholding.quotable)

    def prepare(self) -> None:
        """Call it as the checks start."""
        self._private.note_ignored()

    def keep_all(self, draft: Draft, batch: Mapping[str, "Finished"]) -> dict[str, SharedTexts]:
        """Store the texts of runs, given by id. Returns the fields that their `StoredRun`s get."""
        self._private.judge(item for finished in batch.values() for item in finished.result.inputs)
        unshared = _Unshared()
        fields = {id: self._keep(draft, unshared, id, finished) for id, finished in batch.items()}
        texts.put_private(draft.db, unshared.contents.values())
        private_runs.remember_full_texts(draft.db, unshared.full_texts)
        private_runs.enqueue(draft.db, unshared.waiting)
        return fields

    def _keep(
        self, draft: Draft, unshared: _Unshared, id: str, finished: "Finished"
    ) -> SharedTexts:
        result = finished.result
        files = self._private.files(result.inputs)
        sources = _keep_files(draft, unshared, finished, files)
        results = result.results()
        document, output = canonical(results).encode(), result.output.encode(errors="replace")
        variables = self._private.variables(result.inputs, document + output, sources)

        causes = [f"{held.cause} {path}" for path, held in files.items()]
        causes += [f"variable {name}" for name in sorted(variables - finished.job.env.keys())]
        # A run that printed and lists no input was lost before it could say what it had read.
        if result.unwatched or (result.output and not result.inputs):
            causes.append("unwatched")

        if causes:
            full = TextNames(results=unshared.keep(document), output=unshared.keep(output))
            unshared.full_texts[id] = full
            form = withholding.shared_form(results, result.outcome, map(self._quotable, sources))
            document, output = canonical(form).encode(), output and withholding.OUTPUT.encode()
        if undecided := [held.place for held in files.values() if held.cause == "undecided"]:
            unshared.waiting[id] = Waiting(
                paths=undecided,
                is_all=len(undecided) == len(causes),
                rules=privacy.ignore_files(self._root, undecided),
            )
        return SharedTexts(
            results=draft.keep(document), output=draft.keep(output), private=causes[:_MOST_CAUSES]
        )


def _keep_files(
    draft: Draft, unshared: _Unshared, finished: "Finished", private: Collection[str]
) -> list[bytes]:
    """Keep the contents that a run sent back, and return those of its shareable sources."""
    sources = []
    for kind, path, _, name in finished.result.inputs:
        # A content is stored under its path, which SQLite takes only if it is UTF-8.
        if not name or path != path.encode(errors="replace").decode():
            continue
        content = finished.contents[name]
        if path in private:
            unshared.keep(content, path)
        else:
            draft.keep(content, path)
            if kind == SOURCE:
                sources.append(content)
    return sources
