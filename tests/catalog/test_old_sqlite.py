"""RHEL 9 and Debian 11 have SQLite 3.34."""

import ast
import re
import sqlite3
from pathlib import Path

import openkbd
from openkbd.kb.layout import Layout
from openkbd.search.index import damage
from tests.harness import write_notes

IS_SQL = re.compile(r"\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|PRAGMA|CONFLICT|JOIN|WHERE)\b")
NEWER = re.compile(
    r"""ON\s+CONFLICT\s+DO\s+UPDATE | \bRETURNING\b | \bMATERIALIZED\b | DROP\s+COLUMN | \bSTRICT\b
      | ->> | (?:RIGHT|FULL)\s+(?:OUTER\s+)?JOIN | IS\s+(?:NOT\s+)?DISTINCT
      | table_list | contentless_delete | secure-delete
      | \b(?:unixepoch|format|concat|concat_ws|octet_length|unhex|string_agg|jsonb\w*
            |ln|log|log2|log10|exp|pow|power|sqrt|ceil|floor)\(""",
    re.VERBOSE,
)


def test_no_statement_needs_more_than_3_34():
    found = [
        (file.name, node.lineno, newer[0])
        for file in Path(openkbd.__file__).parent.rglob("*.py")
        if IS_SQL.search(source := file.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and IS_SQL.search(text := str(node.value))
        if (newer := NEWER.search(text))
    ]
    assert not found


def test_the_search_index_is_checked_without_serialize(kb, docs, monkeypatch):
    class Old(sqlite3.Connection):
        serialize = None

    kb.run("add", write_notes(docs, 1))
    kb.run("search", "tidal")
    assert (kb.state / "search.db-sum").exists()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 0))
    db = sqlite3.connect(kb.state / "search.db", factory=Old)
    db.execute("BEGIN")
    damage.check(Layout(kb.root), db)
    db.close()
