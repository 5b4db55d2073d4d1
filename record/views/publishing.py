"""The use cases whose result is a picture or a page. Each loads its libraries when it is called."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from record.actions import output_files
from record.actions.querying import dependency_graph
from record.actions.querying.dependency_graph import MOST_NODES, Graph
from record.errors import RecordError, nearest
from record.project import Project
from record.support.files import Place

_FORMATS = ("svg", "dot", "mermaid")
_SUFFIXES = {".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}
_NOT_DRAWN = (".png", ".pdf", ".jpg", ".jpeg", ".eps")


@dataclass
class Drawing(Graph):
    format: str
    text: str
    output: str | None

    def _repr_svg_(self) -> str | None:
        """A notebook shows this."""
        return self.text if self.format == "svg" else None


@dataclass
class Site:
    destination: str
    index: str
    built: str
    entries: int
    checks: int
    files: int
    written: int
    """How many of the files were new or had changed."""
    removed: list[str]
    """Pages of an earlier site that no longer apply."""
    withheld: list[str]
    """The sources and linked files that are left out."""
    warnings: list[str]


def graph(
    project: Project,
    code: str | None = None,
    *,
    format: str | None = None,
    limit: int | None = MOST_NODES,
    output: Place | None = None,
) -> Drawing:
    """The dependence graph down to the checks: of the record, or of what one entry stands on.

    `format` is svg, dot or mermaid; by default the one that `output`'s suffix names, or svg.
    """
    from record.views.graph import looks, text

    suffix = Path(output or "").suffix.lower()
    format = format or _SUFFIXES.get(suffix, "svg")
    if format not in _FORMATS:
        raise RecordError(
            f"A graph has no format {format!r}. {nearest(format, _FORMATS)}",
            code="unknown-format",
            format=format,
        )
    if suffix in _NOT_DRAWN:
        raise RecordError(
            f"A graph cannot be drawn as {suffix}. Name a .svg, .dot or .mmd file.",
            code="unknown-format",
            format=suffix,
        )
    if limit is not None and limit < 0:
        raise RecordError(
            "The limit is negative. Give a number of nodes, or 0 for all.",
            code="bad-option",
            limit=limit,
        )
    found = dependency_graph.graph(project, code, limit or None)
    if format == "svg":
        from record.views.graph import svg

        drawn = svg.document(found)
    elif format == "dot":
        drawn = text.dot(found)
    else:
        drawn = text.mermaid(found)
        found.warnings += text.mermaid_warnings(drawn, len(found.edges))
    if output is not None:
        signature = looks.SIGNATURE.encode()
        output_files.replace_file(
            output, [drawn.encode()], "graph", lambda start: signature in start
        )
    file = None if output is None else str(output)
    return Drawing(**vars(found), format=format, text=drawn, output=file)


def site(
    project: Project, destination: Place, *, progress: Callable[[int, int], None] | None = None
) -> Site:
    """Write a static site that opens from disk, or bring an earlier one up to date."""
    import tempfile

    from record.actions.publishing.snapshot import snapshot
    from record.support.text import some
    from record.views.site.build import build
    from record.views.site.folder import SiteFolder

    if Path(destination).resolve() == project.root:
        raise RecordError(
            "That is the project's own folder. Name one for the site, such as site/.",
            code="project-folder",
            path=str(destination),
        )
    output_files.refuse_committed_link(destination)
    folder = SiteFolder(destination)
    # The scratch file is as large as the site, so it goes on the same disk.
    with folder.locked(), tempfile.TemporaryFile(dir=folder.path) as scratch:
        taken = snapshot(project, scratch)
        built = build(taken, folder, progress)
    warnings = [*taken.report.warnings, *built.warnings]
    if folder.edited:
        warnings.append(
            f"Edited or copied pages of an earlier site are still there: {some(folder.edited)}."
            " Delete them before you send it."
        )
    return Site(
        destination=str(destination),
        index=str(Path(destination, "index.html")),
        built=taken.time,
        entries=len(taken.entries),
        checks=len(taken.checks),
        files=built.files,
        written=built.written,
        removed=built.removed,
        withheld=sorted(taken.withheld),
        warnings=warnings,
    )
