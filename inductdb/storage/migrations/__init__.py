"""Migrations from each older format to the next one, for database files and for exported JSON.

The module formatN.py migrates from format N. A migration creates a table only if it is absent, since `COPY FROM
DATABASE ... (DATA)` can bring the rows of an older format into the tables of the current one.
"""

from collections.abc import Callable
from typing import NamedTuple

from inductdb.models.records import Record
from inductdb.storage.engine import Engine
from inductdb.storage.migrations import format1, format2


class Migration(NamedTuple):
    tables: tuple[str, ...]  # the tables of the older format
    migrate: Callable[[Engine, str], None]  # migrates the knowledge base in a catalog, in place
    migrate_document: Callable[[Record], Record]  # returns a migrated copy of an exported model


# The key is the format that a migration starts from.
MIGRATIONS = {
    1: Migration(format1.TABLES, format1.migrate, format1.migrate_document),
    2: Migration(format2.TABLES, format2.migrate, format2.migrate_document),
}
