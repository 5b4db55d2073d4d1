"""Disturb the numbers in a data file, one column at a time.

Each column is scaled, has its signs flipped, is put in reverse order, and has one value made ten
times too large. Any one of these can leave a sound result as it was, but hardly all four.
"""

import gzip
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from record.actions.challenging.faults import Plan

LARGEST = 32 << 20
"""A larger file is left as it is, since each fault writes it anew."""
_MOST_GROUPS = 12
"""In a wider table, neighbouring columns are disturbed together."""
_NUMBER = re.compile(
    rb"(?<![\w.+/-])(?<!\d:)[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(?![\w./-]|\"? ?:)"
)
_KEY = re.compile(rb"""([A-Za-z_][\w -]{0,60})["']?\s*[:=]""")
_COMMENT = (b"#", b"%", b"//")

Array = NDArray[Any]
Changed = dict[int, Array]
"""New values for some columns, by their position."""


class Columns(NamedTuple):
    """The numbers in a file, whatever its format."""

    names: Sequence[str]
    columns: Sequence[Array]
    write: Callable[[Changed], bytes]
    quote: Callable[[Changed, int, int], tuple[int, str, str]] | None = None
    """For a text: the number of the line with a column's nth value, and that line then and now."""


def plans(path: str, content: bytes) -> list[Plan]:
    """The faults for a data file; none if its format is unknown or it holds no numbers."""
    try:
        table = _read(path.lower(), content)
    except Exception:  # Each library has its own errors for a file that is not what its name says.
        return []
    usable = [at for at, column in enumerate(table.columns) if column.size]
    groups = np.array_split(usable, min(len(usable), _MOST_GROUPS)) if usable else []
    return [
        plan
        for group in groups
        for words in _DISTURBANCES
        for plan in _plan(path, table, group.tolist(), words)
    ]


def _plan(path: str, table: Columns, group: list[int], words: str) -> Iterator[Plan]:
    """The fault that disturbs these columns in the way that `words` name, if that changes them."""
    disturb = _DISTURBANCES[words]

    def changed() -> Changed:
        with np.errstate(all="ignore"):
            return {at: disturb(table.columns[at]).astype(table.columns[at].dtype) for at in group}

    new = changed()
    for at in group:
        was, now = table.columns[at].ravel(), new[at].ravel()
        if (moved := np.flatnonzero((was != now) & (was == was))).size:
            index = int(moved[0])
            line, before, after = 0, f"{was[index]:g}", f"{now[index]:g}"
            if table.quote:
                line, before, after = table.quote(new, at, index)
            name = " to ".join(dict.fromkeys(table.names[end] for end in (group[0], group[-1])))
            column = at * len(_DISTURBANCES) + list(_DISTURBANCES).index(words)
            yield Plan(
                *(path, line, None, column, "data", before, after),
                content=lambda: table.write(changed()),
                note=f"{name} {words}",
            )
            return


def _scaled(values: Array) -> Array:
    return values + np.maximum(values // 4, 1) if values.dtype.kind in "iu" else values * 1.25


def _one_too_large(values: Array) -> Array:
    changed = values.copy()
    changed.flat[np.argmax(np.abs(np.nan_to_num(values)))] *= 10
    return changed


_DISTURBANCES: dict[str, Callable[[Array], Array]] = {
    "made larger by a quarter": _scaled,
    "with its signs flipped": lambda values: values if values.dtype.kind == "u" else -values,
    "in reverse order": lambda values: values[::-1] if values.ndim else values,
    "with one value ten times too large": _one_too_large,
}


def _read(name: str, content: bytes) -> Columns:
    if name.endswith(".gz"):
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(LARGEST + 1)
        inner = _read(name.removesuffix(".gz"), content if len(content) <= LARGEST else b"")
        return inner._replace(write=lambda changed: gzip.compress(inner.write(changed), 1))
    if name.endswith((".npy", ".npz")):
        return _numpy(content)
    if name.endswith((".parquet", ".pq")) and find_spec("pyarrow"):
        return _parquet(content)
    if name.endswith((".h5", ".hdf5")) and find_spec("h5py"):
        return _hdf5(content)
    return _text(b"" if b"\0" in content else content)


def _text(content: bytes) -> Columns:
    """A column is the numbers under one key, as in JSON, or else in one field of each line."""
    lines = content.splitlines(keepends=True)
    places: dict[str, list[tuple[int, int, int]]] = {}
    for row, line in enumerate(lines):
        if line.lstrip().startswith(_COMMENT):
            continue
        separator = next((each for each in (b"\t", b";", b",") if each in line), None)
        name, done, field = "", 0, 1
        for position, match in enumerate(_NUMBER.finditer(line), 1):
            between, done = line[done : match.start()], match.end()
            if keys := _KEY.findall(between[-200:]):
                name = f"“{keys[-1].decode().strip()}”"
            field = field + between.count(separator) if separator else position
            places.setdefault(name or f"column {field}", []).append((row, *match.span()))
    spans = list(places.values())
    columns = [_parsed([lines[row][start:end] for row, start, end in each]) for each in spans]

    def rewritten(changed: Changed, only: int | None = None) -> list[bytes]:
        new = list(lines)
        edits = (
            (*spans[at][index], f"{values[index]:{'d' if values.dtype.kind == 'i' else '.12g'}}")
            for at, values in changed.items()
            for index in np.flatnonzero(values != columns[at])
            if only in (None, spans[at][index][0])
        )
        for row, start, end, text in sorted(edits, reverse=True):
            new[row] = new[row][:start] + text.encode() + new[row][end:]
        return new

    def quote(changed: Changed, at: int, index: int) -> tuple[int, str, str]:
        row, start, _ = spans[at][index]
        shown = slice(max(start - 100, 0), start + 100)
        before, after = (
            each[row][shown].decode(errors="replace").strip()
            for each in (lines, rewritten(changed, row))
        )
        return row + 1, before, after

    return Columns(list(places), columns, lambda changed: b"".join(rewritten(changed)), quote)


def _parsed(words: list[bytes]) -> Array:
    """Whole numbers stay whole, since the check may read them with `int`."""
    whole = all(word.lstrip(b"+-").isdigit() and len(word) < 17 for word in words)
    return np.array([int(word) if whole else float(word) for word in words])


def _is_numeric(array: Any) -> bool:
    return bool(array.dtype.kind in "iuf")


def _numpy(content: bytes) -> Columns:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    alone = isinstance(loaded, np.ndarray)
    arrays = {"the array": loaded} if alone else dict(loaded)
    parts: list[tuple[str, Any, str]] = []
    for name, array in arrays.items():
        if _is_numeric(array) and array.ndim == 2 and array.shape[1] <= _MOST_GROUPS:
            parts += [
                (name, np.s_[:, j], f"column {j + 1} of {name}") for j in range(array.shape[1])
            ]
        elif _is_numeric(array):
            parts.append((name, ..., name))

    def write(changed: Changed) -> bytes:
        new, file = {name: array.copy() for name, array in arrays.items()}, io.BytesIO()
        for at, values in changed.items():
            name, index, _ = parts[at]
            new[name][index] = values
        np.save(file, new["the array"]) if alone else np.savez(file, **new)
        return file.getvalue()

    return Columns(
        [label for *_, label in parts], [arrays[n][index] for n, index, _ in parts], write
    )


def _parquet(content: bytes) -> Columns:
    from importlib import import_module

    arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    table = parquet.read_table(io.BytesIO(content))
    arrays = {name: table[name].to_numpy() for name in table.column_names}
    names = [name for name, array in arrays.items() if _is_numeric(array)]

    def write(changed: Changed) -> bytes:
        new, file = table, io.BytesIO()
        for at, values in changed.items():
            position = table.column_names.index(names[at])
            field = table.field(position)
            column = arrow.array(values, from_pandas=True).cast(field.type, safe=False)
            new = new.set_column(position, field, column)
        parquet.write_table(new, file)
        return file.getvalue()

    return Columns([f"“{name}”" for name in names], [arrays[name] for name in names], write)


def _hdf5(content: bytes) -> Columns:
    from importlib import import_module

    h5py = import_module("h5py")
    arrays: dict[str, Array] = {}

    def collect(name: str, item: Any) -> None:
        # A dataset that lives in another file must not be written to.
        inside = isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual)
        if inside and _is_numeric(item) and item.nbytes <= LARGEST:
            arrays[name] = np.asarray(item[()])

    with h5py.File(io.BytesIO(content)) as file:
        file.visititems(collect)
    return Columns(
        [f"“{name}”" for name in arrays],
        [*arrays.values()],
        partial(_write_hdf5, h5py, content, [*arrays]),
    )


def _write_hdf5(h5py: Any, content: bytes, names: list[str], changed: Changed) -> bytes:
    buffer = io.BytesIO(content)
    with h5py.File(buffer, "r+") as file:
        for at, values in changed.items():
            file[names[at]][...] = values
    return buffer.getvalue()
