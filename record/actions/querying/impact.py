"""What would fall with an entry or a check."""

from dataclasses import dataclass

from sqlalchemy import Connection

from record.errors import NotFound
from record.project import Project
from record.rules.impact import owners, undermined_by
from record.rules.vocabulary import MENTIONS, Vocabulary
from record.state import quotes, resolve
from record.state.checks import Checks, CheckView
from record.state.evaluation import EntryLine, Evaluation, Link, above
from record.state.lineage import versions_read
from record.state.resolve import file_name
from record.store import graph, lookup
from record.support import codes
from record.worker import fingerprint as fp
from record.worker.check_ref import CheckRef


@dataclass
class Related(Link):
    title: str


@dataclass
class Impact:
    of: str
    undermined: list[EntryLine]
    survivors: list[EntryLine]
    """They stand on it through an argument, and have another that is sound."""
    related: list[Related]
    """Links that carry no doubt."""
    checks: list[CheckView]
    """For a file, the checks that read it or something made from it."""
    files: list[str]
    """Those that were made from it."""


def impact(project: Project, of: str) -> Impact:
    """Every other entry that would be undermined if this entry, check or file fell."""
    vocabulary = project.vocabulary
    with project.reading() as db:
        is_entry = bool(codes.parse(of)) or not ("." in of or project.locate(of).exists())
        refs, files = list[str](), list[str]()
        if is_entry:
            id, name = resolve.end_of_link(db, of)
            fallen = [id]
        else:
            name, refs, files = _depending_on(project, db, of)
            fallen = [attachment.entry for attachment in graph.attached(db, refs=refs)]
        quoting = list(quotes.quoting(db, fallen))
        evaluation = Evaluation(project, db, above(db, vocabulary, [*fallen, *quoting]))
        if not is_entry:
            owning = owners(evaluation.nodes)
            fallen = list(dict.fromkeys(id for ref in refs for id in owning.get(ref, ())))
        quoting = [id for id in quoting if id not in fallen and not evaluation.nodes[id].retired]
        reached = quoting + undermined_by(
            [*fallen, *quoting], evaluation.nodes, evaluation.dependents
        )
        gone = {*fallen, *reached}
        near = {id for premise in gone for id in evaluation.dependents.get(premise, ())} - gone
        return Impact(
            name,
            [evaluation.line(id) for id in evaluation.in_order(reached if is_entry else gone)],
            [
                evaluation.line(id)
                for id in evaluation.in_order(near)
                if not evaluation.nodes[id].retired
            ],
            _related(db, vocabulary, fallen, gone),
            evaluation.checks.views(refs),
            files,
        )


def _depending_on(project: Project, db: Connection, typed: str) -> tuple[str, list[str], list[str]]:
    """The name of a check, file or folder, and the checks and made files that depend on it."""
    if CheckRef.parse(typed).name:
        ref = resolve.attached_ref(project, db, typed)
        return ref, [ref], []
    name = file_name(project, typed)
    checks = Checks(project, db, graph.attached(db))
    lineage = checks.lineage
    paths = lineage.all_paths()
    sources = {
        path: {read for read, _ in versions_read(lineage.inputs(lineage.makings(path)[-1]))}
        for path in paths
        if lineage.makings(path)[-1]["hash"] != "folder"
    }
    tainted = {name}

    def is_tainted(path: str) -> bool:
        return path in tainted or path.startswith(f"{name}/")

    while new := {
        p for p, read in sources.items() if p not in tainted and any(map(is_tainted, read))
    }:
        tainted |= new
    latest = checks.latest_inputs(checks.options)
    refs = [
        ref
        for ref in sorted(checks.options)
        if is_tainted(CheckRef.parse(ref).path)
        or any(is_tainted(path) for kind, path, _ in latest.get(ref, ()) if kind != fp.VARIABLE)
    ]
    if not (refs or (project.root / name).exists()):
        raise NotFound(f"There is no file or check called {typed}.", path=name)
    return name, refs, sorted(tainted - {name})


def _related(
    db: Connection, vocabulary: Vocabulary, fallen: list[str], gone: set[str]
) -> list[Related]:
    """The informing links between the fallen and those that stay, bar the fallen's mentions."""
    inward = [(edge, edge.source) for edge in graph.edges(db, targets=fallen)]
    outward = [(e, e.target) for e in graph.edges(db, sources=fallen) if e.type != MENTIONS]
    informing = [
        (edge, other)
        for edge, other in (*inward, *outward)
        if vocabulary.link(edge.type).role == "informs" and other not in gone
    ]
    heads = lookup.heads(db, {*fallen, *(other for _, other in informing)})

    def code(id: str) -> str:
        return heads[id].code if id in heads else id

    return [
        Related(code(e.source), e.type, code(e.target), e.caveat or None, heads[other].title)
        for e, other in informing
        if other in heads
    ]
