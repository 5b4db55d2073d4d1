"""What manuscripts draw from the record: entries, values, and figures that scripts made."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from record.actions.paper import manuscripts
from record.actions.paper.manuscripts import SourceFile
from record.actions.paper.markup import Binding, hide
from record.rules.value_names import ValueName
from record.state.comparing import Comparison, compare
from record.state.evaluation import Evaluation
from record.state.lineage import MadeFile
from record.state.values import Values
from record.store import fields, lookup
from record.support import codes
from record.support.files import Place


class Citation(NamedTuple):
    path: str
    line: int
    code: str
    key: str = ""
    """The bibliography key, if it was cited by that. With no code, no entry has the key."""


class BoundNumber(NamedTuple):
    file: SourceFile
    binding: Binding
    code: str
    comparison: Comparison

    @property
    def line(self) -> int:
        return self.file.line(self.binding.span[0])

    def describe(self) -> str:
        if not self.binding.number:
            return self.comparison.text
        joined = "and" if self.comparison.verdict == "agrees" else "but"
        return f"it says {self.binding.typed()}, {joined} {self.comparison.text}"


class References:
    """Reads the files at once, and the record as it is asked. Use it in the transaction."""

    def __init__(self, evaluation: Evaluation, paths: Sequence[Place]) -> None:
        self._evaluation = evaluation
        self.manuscripts = manuscripts.load(
            evaluation.project.root, paths, lambda path: self.made(path) is not None
        )

    def made(self, path: str) -> MadeFile | None:
        """How a file that one of the project's scripts writes stands; None for any other."""
        root = self._evaluation.project.root
        names = (os.path.relpath(form(path), root) for form in (os.path.realpath, os.path.abspath))
        return next(filter(None, map(self._evaluation.checks.lineage.describe, names)), None)

    @cached_property
    def _kinds(self) -> set[str]:
        return {*self._evaluation.vocabulary.kinds, *lookup.all_kinds(self._evaluation.db)}

    @cached_property
    def numbers(self) -> list[BoundNumber]:
        """Each bound number, held against its value."""
        bindings = [
            (file, binding, ValueName.parse(binding.name))
            for file in self.manuscripts.files
            for binding in file.markup.bindings
        ]
        if not bindings:
            return []
        holders = lookup.holders(self._evaluation.db, {name.code for *_, name in bindings if name})
        values, found = Values(self._evaluation, set(holders.values())), []
        for file, binding, name in bindings:
            if name is None:
                text = f"“{binding.name}” is no name such as THEORY-003/share"
                result = Comparison("unknown", text)
            elif binding.number:
                loose = binding.loose_percent
                id = holders.get(name.code)
                result = compare(values, binding.number, id, name, loose_percent=loose)
            elif codes.kind_of(name.code) in self._kinds:
                text = f"{name} is bound to no single number; keep units and words outside"
                result = Comparison("unknown", text)
            else:
                continue  # An ordinary comment, such as <!-- fig-2/old -->.
            found.append(BoundNumber(file, binding, name.code if name else "", result))
        return found

    @cached_property
    def citations(self) -> list[Citation]:
        """Each mention of an entry, by its code or by its bibliography key."""
        found = [
            Citation(file.path, file.line(at), code)
            for file in self.manuscripts.files
            for code, at, _ in codes.citations(
                hide(file.text, (b.span for b in file.markup.bindings))
            )
            if codes.kind_of(code) in self._kinds
        ]
        # However many of an entry's values a file uses, that is one citation.
        first: dict[tuple[str, str], int] = {}
        for number in self.numbers:
            if number.comparison.value:
                first.setdefault((number.file.path, number.code), number.line)
        found += [Citation(path, line, code) for (path, code), line in first.items()]
        return list(dict.fromkeys([*found, *self._by_key()]))

    def _by_key(self) -> Iterator[Citation]:
        files = self.manuscripts.files
        if not any(file.markup.keys for file in files):
            return
        # BibTeX ignores the case of a key.
        owners = defaultdict(list)
        keys = fields.values(self._evaluation.db, "bibkey")
        for id, head in lookup.heads(self._evaluation.db, keys).items():
            for version in keys[id]:
                for key in version if isinstance(version, list) else str(version).split(","):
                    owners[str(key).strip().casefold()].append(head.code)
        labels = {label for file in files for label in file.markup.labels}
        for file in files:
            for at, key in file.markup.keys:
                is_code = codes.kind_of(codes.parse(key) or "") in self._kinds
                for code in owners.get(key.casefold(), [] if key in labels or is_code else [""]):
                    yield Citation(file.path, file.line(at), code, key)
