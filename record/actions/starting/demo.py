"""Lay out the example project."""

from pathlib import Path

from record.actions.importing.import_files import import_
from record.errors import RecordError
from record.project import Project
from record.project_folder import create
from record.support import bundled
from record.support.files import Place, inside, write_whole
from record.support.text import some

_MARK = ".record/demo"


def build_demo(folder: Place, author: str | None = None) -> Project:
    """Make the example project in `folder`, ready for its first review."""
    project = Project(create(_lay_out(folder)), author)
    import_(project, project.root / "data")
    return project


def _lay_out(folder: Place) -> Path:
    """Copy the example's checks and entries. No file that is already there is replaced."""
    root = Path(folder).resolve()
    files = {
        Path(name, file.relative_to(bundled.folder(name))): file
        for name in ("checks", "data")
        for file in sorted(bundled.folder(name).rglob("*"))
        if file.suffix in (".py", ".md")
    }
    if not (root / _MARK).exists():
        wanted = [*files, Path("record.toml"), Path("record.db")]
        theirs = [str(name) for name in wanted if (root / name).exists()]
        theirs = theirs or [f"data/{file.name}" for file in (root / "data").glob("*")]
        if theirs or root.is_file():
            raise RecordError(
                f"{folder} has files of its own ({some(theirs) or root.name}), which the example"
                " would mix with. Name a new folder: `record demo NEW`.",
                code="folder-in-use",
                path=str(folder),
            )
        _write(root, Path(_MARK), b"")
    for name, file in files.items():
        if not (root / name).exists():
            _write(root, name, file.read_bytes())
    return root


def _write(root: Path, name: Path, content: bytes) -> None:
    path = inside(root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, [content])
