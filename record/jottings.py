"""Small JSON files of one machine's state, which may be absent or damaged without harm."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from record.files import write_whole


def read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write(path: Path, values: Mapping[str, Any]) -> None:
    write_whole(path, [json.dumps(values).encode()], durable=True)
