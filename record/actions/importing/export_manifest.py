"""The note that an export leaves in its folder about each file that it wrote.

It tells the next export which files are its own, and an import what each file used to state.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from record.support.files import Place, write_whole

NAME = ".record-export.json"


class Written(NamedTuple):
    digest: str
    entry: str
    head: str
    """The latest change that the export knew."""
    stated: dict[str, str | None]


def load(folder: Place) -> dict[str, Written]:
    """By file name. Without a sound note, no file counts as an export's."""
    try:
        with open(os.path.join(folder, NAME), "rb") as file:
            return {
                name: Written(str(each["digest"]), str(each["entry"]), str(each["head"]), stated)
                for name, each in json.load(file).items()
                if isinstance(stated := each["stated"], dict) and os.path.basename(name) == name
            }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def save(folder: Path, files: Mapping[str, Written]) -> None:
    lines = (f"{json.dumps(name)}:{json.dumps(each._asdict())}" for name, each in files.items())
    write_whole(folder / NAME, [b"{\n", ",\n".join(lines).encode(), b"\n}\n"])
