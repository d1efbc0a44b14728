"""Exports and the prompt's history show nothing to people who could not read it before."""

import os
import stat
from pathlib import Path

import pytest
from support import ROBOT_RULES

from inductdb.shell.history import open_history

HISTORY = Path(".inductdb_history")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o775], ids=oct)
def test_an_export_and_its_draft_have_the_mode_of_the_file_that_they_replace(robots, monkeypatch, mode):
    path, plain, drafts = Path("m.json"), Path("plain"), []
    robots.execute(f"{ROBOT_RULES}; EXPORT MODEL paper TO 'm.json'")
    plain.touch()
    assert mode_of(path) == mode_of(plain)
    path.chmod(mode)
    os.utime(path, (0, 0))
    monkeypatch.setattr(os, "fsync", lambda _: drafts.extend(map(mode_of, Path().glob(".inductdb-*"))))
    robots.execute("EXPORT MODEL paper TO 'm.json' REPLACE")
    assert (drafts, mode_of(path), path.stat().st_mtime > 0) == ([mode], mode, True)


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))


@pytest.mark.parametrize(
    "entry",
    [
        "CREATE SECRET (TYPE huggingface, TOKEN 'xyzzy');",
        "SELECT 1;\ncreate or replace persistent /* s3 */ secret s (type s3, key_id xyzzy);",
        "CRATE SECRT (TYPE s3, KEY_ID 'xyzzy');",
        "ATTACH 'host=db password=xyzzy' AS p (TYPE postgres);",
        "ATTACH 'postgresql://me:xyzzy@db/x' AS p;",
        "ATTACH 'k.duckdb' (ENCRYPTION_KEY xyzzy);",
        "ATTACH 'md:x?motherduck_token=xyzzy';",
        "SET s3_secret_access_key TO xyzzy;",
        "SET GLOBAL azure_storage_connection_string = 'xyzzy';",
        "SET VARIABLE salt = 'xyzzy';",
        "PRAGMA add_parquet_key('k', 'xyzzy');",
        "FROM postgres_scan('user=me password=xyzzy', 'public', 't');",
        "FROM 'https://host/a.csv?sig=xyzzy';",
    ],
)
def test_credentials_can_be_recalled_but_never_reach_the_history_file(home, entry):
    history = open_history()
    history.append_string(entry)
    assert (history.get_strings(), HISTORY.read_text()) == ([entry], "")


def test_the_history_is_private_and_keeps_ordinary_statements(home):
    HISTORY.touch()
    HISTORY.chmod(0o644)
    entries = [
        "CREATE TABLE t (id INT PRIMARY KEY);",
        "FROM a JOIN b ON a.customer_key = b.customer_key WHERE job = 'secretary';",
        "ATTACH 'other.duckdb' AS other; SET threads = 2;",
    ]
    history = open_history()
    for entry in entries:
        history.append_string(entry)
    assert (list(open_history().load_history_strings()), mode_of(HISTORY)) == (entries[::-1], 0o600)
