"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _table(name: str, key: str, columns: str, *, rowid: bool = False, **indexes: str) -> None:
    """Columns are text unless marked `:int` or `:blob`; `?` allows NULL."""
    types = {"": sa.Text, "int": sa.Integer, "blob": sa.LargeBinary}
    made: list[sa.Column[object]] = []
    for column in (*key.split(), *columns.split()):
        title, _, kind = column.rstrip("?").partition(":")
        is_key = column in key.split()
        made.append(sa.Column(title, types[kind], primary_key=is_key, nullable=column[-1] == "?"))
    op.create_table(name, *made, sqlite_with_rowid=rowid)
    for index, indexed in indexes.items():
        op.create_index(f"{name}_{index}", name, indexed.split())


def upgrade() -> None:
    op.execute("PRAGMA application_id = 0x52435244")
    _table("changes", "n:int", "hash tick:int author time reason parents texts", rowid=True)
    op.create_index("changes_by_tick", "changes", ["tick"])
    op.create_index("changes_by_hash", "changes", ["hash"], unique=True)
    _table(
        "facts",
        "n:int",
        "change:int subject key value replaces",
        rowid=True,
        by_subject="subject",
        by_change="change",
    )
    _table("texts", "hash", "path? absent? content:blob?", rowid=True)
    _table("local", "key", "value")

    _table("heads", "hash", "tick:int")
    _table(
        "entries",
        "id",
        "code kind status wordings number:int? born:int document:int"
        " conflicts no_check tags body title",
        rowid=True,
        by_code="code",
        by_number="kind number",
        by_document="document",
    )
    _table("aliases", "code entry", "collided:int", by_entry="entry")
    _table(
        "links",
        "holder type cited",
        "source target caveat seen_source seen_target",
        by_source="source type",
        by_target="target type",
    )
    _table("attachments", "entry ref", "options seen", by_ref="ref")
    _table("origins", "entry path", "digests")
    _table("reviewed", "entry", "mark")
    _table(
        "runs",
        "fact:int",
        "id ref review outcome code change:int",
        rowid=True,
        by_id="id",
        by_ref="ref",
        by_change="change",
    )
    _table("checked", "entry run:int", "")
    _table("histories", "ref", "latest passed failed doubted")
    _table("evidence", "inputs ref environment", "latest passed failed doubted")
    _table("shapes", "ref shape", "")
    op.execute(
        "CREATE VIRTUAL TABLE search USING fts5"
        "(title, body, notes, content='', tokenize='unicode61 remove_diacritics 0')"
    )
    # A larger buffer lets a big import write a few long segments, and not merge many short ones.
    op.execute("INSERT INTO search (search, rank) VALUES ('hashsize', 16777216)")
