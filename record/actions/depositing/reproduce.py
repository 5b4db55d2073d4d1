"""Check an unpacked deposit: its files, its history, and the numbers of its runs."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from record.actions.depositing import archive, metadata
from record.actions.depositing.archive import CHECKSUMS, METADATA, PROJECT
from record.actions.reviewing.replay import replay
from record.actions.sharing.maintenance import verify
from record.errors import NotFound, RecordError
from record.project import Project
from record.project_folder import create
from record.support.files import Place
from record.support.text import some


@dataclass
class ReproducedRun:
    run: str
    ref: str
    state: str
    """Of its check, when the deposit was made."""
    result: Literal["reproduced", "differs", "withheld", "refused"]
    """It is withheld if the deposit lacks a file that it read, and refused for any other cause."""
    details: list[str]
    environment: list[str] = field(default_factory=list)
    """What differs in the libraries, the platform and the variables."""


@dataclass
class Reproduction:
    ok: bool
    """Whether the deposit is whole, and each run that it has the files for came out the same."""
    files: int
    head: str
    """A hash of the whole history."""
    problems: list[str]
    """With the files or the history. If there is any, nothing is run."""
    runs: list[ReproducedRun]


def reproduce(
    folder: Place = ".",
    *,
    rebuild: bool = False,
    progress: Callable[[int, int, str], None] | None = None,
) -> Reproduction:
    """Verify an unpacked deposit and replay its runs. It works in a copy, and changes nothing.

    With `rebuild`, each runs under the Python and the libraries that it had.
    """
    deposit = Path(folder)
    if not (deposit / CHECKSUMS).is_file():
        remedy = "Unpack it first." if deposit.is_file() else "Name the folder of its README.md."
        raise NotFound(
            f"{folder} is not an unpacked deposit, which has a file {CHECKSUMS}. {remedy}",
            code="not-a-deposit",
            path=str(folder),
        )
    expected = archive.checksums(deposit)
    with tempfile.TemporaryDirectory(prefix="record-deposit-") as temporary:
        scratch = Path(temporary).resolve()
        if problems := _copy_checked(deposit, expected, scratch):
            return Reproduction(False, len(expected), "", problems, [])
        deposited = _deposited_runs(deposit)
        project = Project(create(scratch / PROJECT))
        with project.reading():  # This builds the store from the journal.
            pass
        verified = verify(project)
        done = []
        for number, run in enumerate(deposited if verified.ok else ()):
            if progress:
                progress(number, len(deposited), run.ref)
            done.append(_replayed(project, run, rebuild))
    ok = verified.ok and all(run.result in ("reproduced", "withheld") for run in done)
    return Reproduction(ok, len(expected), verified.head, verified.problems, done)


def _copy_checked(deposit: Path, expected: Mapping[str, str], scratch: Path) -> list[str]:
    """Hash each listed file, and copy those of the project. A file that was added plays no part."""
    problems = [
        f"{name} is not listed in {CHECKSUMS}"
        for name in (METADATA, f"{PROJECT}/record.toml")
        if name not in expected
    ]
    for name, hash in expected.items():
        if not (deposit / name).is_file():
            problems.append(f"{name} is missing")
            continue
        with (deposit / name).open("rb") as source, ExitStack() as stack:
            target = None
            if name.startswith(f"{PROJECT}/"):
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                target = stack.enter_context((scratch / name).open("wb"))
                shutil.copymode(deposit / name, scratch / name)
            if archive.copy_and_hash(source, target).sha256 != hash:
                problems.append(f"{name} has changed since the deposit was made")
    return problems


def _deposited_runs(deposit: Path) -> list[metadata.DepositedRun]:
    try:
        return metadata.deposited_runs((deposit / METADATA).read_text(encoding="utf-8"))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RecordError(
            f"{deposit / METADATA} was not written by `record export`. Ask for the deposit again.",
            code="bad-deposit",
            path=str(deposit / METADATA),
        ) from None


def _replayed(project: Project, run: metadata.DepositedRun, rebuild: bool) -> ReproducedRun:
    about = run.id, run.ref, run.state
    if run.lacks:
        return ReproducedRun(*about, "withheld", [f"the deposit lacks {some(run.lacks)}"])
    try:
        again = replay(project, run.id, rebuild=rebuild)
    except RecordError as refusal:
        return ReproducedRun(*about, "refused", [str(refusal)])
    result: Literal["reproduced", "differs"] = "reproduced" if again.reproduced else "differs"
    return ReproducedRun(*about, result, again.differences, again.unmatched + again.environment)
