"""Choose an export format, and write the record in it."""

from importlib import import_module
from typing import Protocol

from record.actions.exporting import formats
from record.errors import RecordError, nearest
from record.project import Project
from record.support import discovery
from record.support.files import Place


class Export(Protocol):
    """What every format reports. Each has further fields of its own."""

    destination: str
    entries: int
    warnings: list[str]


def export(project: Project, destination: Place, *, format: str | None = None) -> Export:
    """Write the record out: by default as a folder of Markdown files, or to a .zip as a deposit."""
    name = format_for(destination, format).replace("-", "_")
    result: Export = import_module(f"{formats.__name__}.{name}").export(project, destination)
    return result


def format_for(destination: Place, format: str | None) -> str:
    if format is None:
        return "ro-crate" if str(destination).lower().endswith(".zip") else "markdown"
    known = [name.replace("_", "-") for name in discovery.module_names(formats.__name__)]
    if format.lower() not in known:
        raise RecordError(
            f"An export has no format {format!r}. {nearest(format, known)}",
            code="unknown-format",
            format=format,
        )
    return format.lower()
