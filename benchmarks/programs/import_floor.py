"""import_floor.py FOLDER DATABASE: the least that an import does. Parse, insert and index."""

import json
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml


def entries(folder: Path) -> Iterator[tuple[str, str, str, str]]:
    for path in folder.rglob("*.md"):
        _, front, body = path.read_text(encoding="utf-8").split("---\n", 2)
        fields = yaml.load(front, yaml.CBaseLoader)
        yield path.stem, fields["title"], json.dumps(fields), body


with sqlite3.connect(sys.argv[2]) as database:
    database.execute("CREATE TABLE entry (code TEXT PRIMARY KEY, title, fields, body)")
    database.execute("CREATE VIRTUAL TABLE words USING fts5(title, body, content=entry)")
    stored = database.executemany(
        "INSERT INTO entry VALUES (?, ?, ?, ?)", entries(Path(sys.argv[1]))
    )
    database.execute("INSERT INTO words (words) VALUES ('rebuild')")
print(stored.rowcount, "entries")
