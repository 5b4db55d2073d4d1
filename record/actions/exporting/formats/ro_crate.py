"""Export a deposit: a zip file with all that a referee or an archive needs, as an RO-Crate."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from record.actions import privacy
from record.actions.depositing import archive, contents, metadata, readme
from record.actions.depositing.archive import METADATA, PROJECT, Archive
from record.actions.depositing.contents import Contents, Withheld
from record.actions.exporting.formats import markdown
from record.errors import RecordError
from record.project import Project
from record.store import private_runs
from record.support.files import Place
from record.support.text import count, some
from record.views.publishing import Site, site


@dataclass
class Deposit:
    destination: str
    entries: int
    runs: int
    """Those that decide the states of the checks. The journal has all the others too."""
    files: int
    withheld: list[Withheld]
    warnings: list[str]


def export(project: Project, destination: Place) -> Deposit:
    """Write one zip file, replacing only an earlier deposit."""
    if Path(destination).suffix.lower() != ".zip":
        raise RecordError(
            f"A deposit is a zip file, and {destination} is not named like one. Try deposit.zip.",
            code="not-a-zip",
            path=str(destination),
        )
    with archive.writing(destination) as zipped, project.frozen() as frozen:
        with frozen.transaction(write=True) as db:
            private_runs.withdraw_ignored(db, project.root)
        warnings = privacy.share_held_back(frozen)
        chosen = contents.gather(frozen)
        pages = _add_record(zipped, frozen)
        for path in chosen.files:
            zipped.add_file(f"{PROJECT}/{path}", project.root / path)
        chosen = contents.with_lacks(chosen, zipped.members)
        named = {each.path for each in chosen.withheld}
        chosen.withheld.extend(
            Withheld(path, "it is not on the site, being private, forgotten or too large")
            for path in pages.withheld
            if path not in named
        )
        made = [each.run for each in chosen.evidence if each.run]
        for run in made:
            zipped.add_text(metadata.results_name(run), contents.results_file(run))
        requirements, constraints = contents.requirements_files(made)
        zipped.add_text("requirements.txt", requirements)
        zipped.add_text("constraints.txt", constraints)
        zipped.add_text("README.md", readme.text(chosen))
        zipped.add_text(METADATA, metadata.document(chosen, zipped.members))
    return Deposit(
        destination=str(destination),
        entries=pages.entries,
        runs=len(made),
        files=len(zipped.members),
        withheld=chosen.withheld,
        warnings=[*warnings, *pages.warnings, *_warnings(chosen)],
    )


def _add_record(zipped: Archive, project: Project) -> Site:
    """Add the record in its three forms: as a site, as Markdown and as a journal."""
    with tempfile.TemporaryDirectory(prefix="record-deposit-") as temporary:
        scratch = Path(temporary)
        pages = site(project, scratch / "site")
        markdown.export(project, scratch / "entries")
        (scratch / PROJECT / "journal").mkdir(parents=True)
        with project.reading() as db:
            project.journal.copy_to(db, scratch / PROJECT / "journal")
        for folder in metadata.FOLDERS:
            zipped.add_folder(folder, scratch / folder)
    zipped.add_text(f"{PROJECT}/record.toml", contents.settings_file(project))
    return pages


def _warnings(chosen: Contents) -> list[str]:
    warnings = []
    if unsettled := [e.ref for e in chosen.evidence if e.state in ("stale", "unrun")]:
        warnings.append(
            f"It has no current run of {some(unsettled)}. Run `record review`, and export again."
        )
    if lacking := [e for e in chosen.evidence if e.lacks]:
        files = sorted({path for each in lacking for path in each.lacks})
        warnings.append(f"{count(len(lacking), 'run')} cannot be replayed without {some(files)}.")
    if chosen.has_comments:
        warnings.append(
            "Its journal has every earlier text, and HTML comments are among them."
            " `record forget` removes a text for good."
        )
    if not chosen.licence:
        warnings.append("It states no licence. Put a LICENSE file in the project's folder.")
    return warnings
