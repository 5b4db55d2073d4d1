"""Share what was held back only because it could not be judged at the time."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from record.project import Project
from record.rules import withholding
from record.rules.run import StoredRun
from record.rules.subjects import AMENDMENTS
from record.rules.withholding import place_read
from record.state import redact
from record.store import private_runs, runs, texts
from record.store.draft import Draft
from record.store.private_runs import SharedTexts, TextNames, Waiting
from record.support import git, private_paths
from record.support.text import canonical, some
from record.worker import fingerprint as fp
from record.worker.fingerprint import digest, fingerprint

_LISTINGS = (fp.FOLDER, fp.SIBLINGS)


def ignore_files(root: Path, places: Iterable[str]) -> dict[str, tuple[int, str]]:
    """The size and hash of each .gitignore that bears on these places, by its path from `root`."""
    top = git.work_tree(root) or root
    folders = {above for place in places for above in Path(os.path.realpath(root / place)).parents}
    files = [folder / ".gitignore" for folder in folders if folder.is_relative_to(top)]
    contents = {os.path.relpath(file, root): _read(file) for file in files}
    return {path: (len(content), digest(content)) for path, content in contents.items() if content}


def share_held_back(project: Project) -> list[str]:
    """Look again at the queued runs, and share what git vouches for.

    Returns a warning if there are files that git still cannot judge.
    """
    with project.reading() as db:
        queue = private_runs.queued(db)
    if not queue:
        return []
    verdict = private_paths.judge(project.root, {p for run in queue.values() for p in run["paths"]})
    ready = {id: run for id, run in queue.items() if not verdict.undecided.keys() & run["paths"]}
    if ready:
        with project.writing("share what was held back") as draft:
            _share(draft, _Witness(project.root, verdict.private), ready)
        with project.database.transaction(write=True) as db:
            private_runs.dequeue(db, ready)
    if not verdict.undecided:
        return []
    return [
        f"Git could not say whether it ignores {some(sorted(verdict.undecided))}"
        f" ({min(verdict.undecided.values())}). Those files, and the messages of the runs that read"
        " them, stay on this machine. Once git works here, `record sync` shares them."
    ]


def _share(draft: Draft, witness: "_Witness", ready: Mapping[str, Waiting]) -> None:
    stored = runs.load(draft.db, ready)
    for id, inputs in private_runs.file_hashes(draft.db, stored).items():
        run = ready[id]
        asked = [item for item in inputs if place_read(*item) in run["paths"]]
        vouched = [
            (path, name) for kind, path, name in asked if witness.vouches(kind, path, name, run)
        ]
        contents = texts.contents(draft.db, [name for _, name in vouched])
        for path, name in vouched:
            if name in contents:
                draft.keep(contents[name], path)
        draft.flush()
        is_covered = {place_read(*item) for item in asked} == set(run["paths"])
        is_clear = run["is_all"] and is_covered and len(vouched) == len(asked)
        draft.set(AMENDMENTS, id, _shared_texts(draft, id, stored[id], is_clear))


def _shared_texts(draft: Draft, id: str, run: StoredRun, is_clear: bool) -> SharedTexts:
    """Keep in the draft as much of a run's results and output as may now be shared."""
    db = draft.db
    own = TextNames(results=run["results"], output=run["output"])
    full = private_runs.full_texts(db, [id]).get(id, own)
    private_runs.remember_full_texts(db, {id: full})
    if is_clear:
        for content in texts.contents(db, [full["results"], full["output"]]).values():
            draft.keep(content)
        return SharedTexts(**full, private=[])
    causes = run.get("private", ["unwatched"])
    [form] = redact.shared_forms(db, {id: {**run, "results": full["results"]}}).values()
    return SharedTexts(
        results=draft.keep(canonical(form).encode()),
        output=run["output"] and draft.keep(withholding.OUTPUT.encode()),
        private=causes or ["ignored"],
    )


class _Witness:
    """Says whether git's answer now also holds for a content that a run read earlier."""

    def __init__(self, root: Path, ignored: set[str]) -> None:
        self._root, self._ignored = root, ignored
        self._has_commits = git.commit(root) is not None
        self._present: dict[tuple[str, str], set[str]] = {}
        self._committed: dict[str, set[str]] = {}

    def vouches(self, kind: str, path: str, name: str, run: Waiting) -> bool:
        """It does if the content was committed, or is still there under the same ignore rules."""
        if place_read(kind, path, name) in self._ignored:
            return False
        if self._has_same_rules(run) and name in self._hashes_now(kind, path):
            return True
        if kind not in _LISTINGS and path not in self._committed:
            self._committed[path] = set(map(digest, git.versions(self._root, path)))
        return name in self._committed.get(path, ())

    def _has_same_rules(self, run: Waiting) -> bool:
        if run["rules"] is None:
            return not self._has_commits  # Then no switch of branch can have changed them.
        return all(
            digest(_read(self._root / path)[:size]) == name
            for path, (size, name) in run["rules"].items()
        )

    def _hashes_now(self, kind: str, path: str) -> set[str]:
        if (kind, path) not in self._present:
            ways = [kind] if kind in _LISTINGS else [fp.DATA, fp.SOURCE]
            place = os.path.join(self._root, path)
            self._present[kind, path] = {fingerprint(way, place) for way in ways}
        return self._present[kind, path]


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""
