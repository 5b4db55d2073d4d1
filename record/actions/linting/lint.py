"""Gather the findings of every module in `findings/`, and let a person set one aside."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from record.actions import drafting
from record.actions.importing import following
from record.actions.linting import findings
from record.actions.linting.finding import Context, Finding
from record.actions.paper.results import Fix, Suggestion
from record.errors import NotFound, RecordError
from record.project import Project
from record.rules.subjects import ACKNOWLEDGED
from record.state.evaluation import Evaluation
from record.store import history
from record.support import discovery
from record.support.files import Place
from record.support.text import count, some

if TYPE_CHECKING:
    from record.actions.paper.references import References

__all__ = ["Finding", "Linted", "acknowledge", "lint"]


@dataclass
class Linted:
    ok: bool
    findings: list[Finding]
    acknowledged: list[Finding]
    warnings: list[str]
    fixed: list[Fix] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    numbers: int = 0
    """How many bound numbers it found in the files."""


def lint(
    project: Project, *paths: Place, strict: bool = False, fix: bool = False, suggest: bool = False
) -> Linted:
    """Check the record, and all that these files and folders cite, quote and include.

    `fix` first rewrites the numbers that disagree, and `suggest` offers bindings for bare ones.
    With `strict`, a warning is not ok either.
    """
    if (fix or suggest) and not paths:
        raise RecordError("Name the manuscript, as in `record lint paper.tex`.", code="bad-option")
    with project.reading() as db:
        result = Linted(True, [], [], following.waiting(project, db))
        evaluation = Evaluation(project, db)
        references = _read_files(evaluation, paths, result, fix, suggest) if paths else None
        context = Context(evaluation, references)
        modules = discovery.modules(findings.__name__)
        found: list[Finding] = [each for module in modules for each in module.find(context)]
        reasons = history.values(db, ACKNOWLEDGED)
    found.sort(key=lambda f: (f.path is None, f.severity, f.path or "", f.line or 0))
    for each in found:
        each.acknowledged = reasons.get(each.id)
        (result.acknowledged if each.acknowledged else result.findings).append(each)
    result.ok = not any(strict or each.severity == "error" for each in result.findings)
    return result


def _read_files(
    evaluation: Evaluation, paths: tuple[Place, ...], result: Linted, fix: bool, suggest: bool
) -> "References":
    """Read the files as they are after any fix, and add to the result what was done with them."""
    from record.actions.paper import fixing, suggesting
    from record.actions.paper.references import References

    references = References(evaluation, paths)
    if fix:
        result.fixed = fixing.fix(evaluation.project.root, references)
        references = References(evaluation, paths) if result.fixed else references
    result.numbers = len(references.numbers)
    if suggest:
        result.suggestions = suggesting.suggest(evaluation, references)
    if unread := references.manuscripts.unread:
        skipped = count(len(unread), "binary or very large file")
        result.warnings.append(f"Skipped {skipped}: {some(unread)}.")
    return references


def acknowledge(project: Project, id: str, reason: str, *paths: Place) -> Finding:
    """Set a finding aside until its cause changes. For a finding in a file, name the file too."""
    if not (reason := drafting.line(reason, "reason")):
        raise RecordError("Say with --reason why the finding can stand.", code="needs-reason")
    result = lint(project, *paths)
    finding = next((f for f in result.findings + result.acknowledged if f.id == id), None)
    if finding is None:
        raise NotFound(
            f"There is no finding {id!r} now. `record lint` gives each one's id.", finding=id
        )
    subject = finding.code or finding.path
    with project.writing(f"acknowledge {finding.name} on {subject}: {reason}") as draft:
        draft.set(ACKNOWLEDGED, id, reason)
    finding.acknowledged = reason
    return finding
