"""Refusals. Each message names the cause and the remedy, and nothing has been changed."""

from collections.abc import Iterable, Sequence


class RecordError(Exception):
    """The base of every refusal."""


class NotFound(RecordError):
    """No such project, entry, link, check or run."""


class StoreError(RecordError):
    """record.db cannot be read or written."""


class DamagedStore(StoreError):
    """record.db is not as the record left it."""


class NeedsSync(RecordError):
    """The journal and the store differ in a way that needs a decision."""


class BadText(RecordError):
    """A text cannot be read as an entry."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class BadFiles(RecordError):
    """Some files cannot be imported. `problems` holds (path, line, cause) for each."""

    def __init__(self, problems: Sequence[tuple[str, int, str]]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        lines = [f"{path}:{line}: {cause}" for path, line, cause in self.problems]
        return "\n".join([*lines, "Nothing was imported. Mend these files and import again."])


def nearest(word: str, choices: Iterable[str], *, otherwise: str = "") -> str:
    """A sentence that offers the valid words closest to a mistyped one."""
    from difflib import get_close_matches

    by_case = {choice.casefold(): choice for choice in choices}
    close = [by_case[match] for match in get_close_matches(word.casefold()[:80], by_case)]
    if close:
        return f"Did you mean {' or '.join(close)}?"
    return otherwise or f"Choose from {', '.join(by_case.values())}."
