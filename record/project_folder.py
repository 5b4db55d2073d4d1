"""Find a project's folder, or make one."""

from pathlib import Path

from record import settings
from record.errors import NotFound, RecordError
from record.store import store_file
from record.store.journal import Journal
from record.support import files, git
from record.support.files import Place

TRACKED_STORE = (
    "Git tracks record.db, which can hold the contents of ignored files. Run `record sync`, which"
    " takes it out of git and shares the record through journal/. Earlier commits still hold it."
)


def find_root(start: Place) -> Path:
    folder = Path(start).resolve()
    if not folder.is_dir():
        raise NotFound(f"There is no folder {start}.", path=str(start))
    for candidate in (folder, *folder.parents):
        if (candidate / "record.toml").is_file():
            return candidate
    raise NotFound(
        f"There is no record.toml in {folder} or above it."
        " Start a project with `record init`, or name one with -C DIR.",
        code="no-project",
        path=str(folder),
    )


def create(folder: Place) -> Path:
    """Make whatever a project lacks. A new one that git can hold starts its journal at once."""
    root = Path(folder).resolve()
    if root.exists() and not root.is_dir():
        message = f"{folder} is a file. Name a folder for the project."
        raise RecordError(message, code="not-a-folder", path=str(folder))
    root.mkdir(parents=True, exist_ok=True)
    files.guard_own_files(root)
    if store_file.create(root) and is_in_git(root):
        Journal(root).start()
    if not (root / "record.toml").exists():
        files.write_whole(files.inside(root, "record.toml"), [settings.TEMPLATE.encode()])
    return root


def is_in_git(root: Path) -> bool:
    """Whether the project lies in a git work tree, and is not ignored there as a whole."""
    return bool(git.work_tree(root)) and not git.ignored_at(str(root / "record.toml"))
