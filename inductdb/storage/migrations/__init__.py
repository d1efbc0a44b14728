"""From each older format to the next one, for database files and for exported JSON.

A migration creates a table only if it is absent, since `COPY FROM DATABASE ... (DATA)` can bring the rows of an older
format into the tables of the current one.
"""

from collections.abc import Callable
from typing import NamedTuple

from inductdb.models.records import Record
from inductdb.storage.engine import Engine
from inductdb.storage.migrations import format1, format2


class Migration(NamedTuple):
    tables: tuple[str, ...]  # that a file of the older format has
    migrate: Callable[[Engine, str], None]  # the knowledge base of a catalog
    migrated_document: Callable[[Record], Record]


# By the format that each starts from.
MIGRATIONS = {
    1: Migration(format1.TABLES, format1.migrate, format1.migrated_document),
    2: Migration(format2.TABLES, format2.migrate, format2.migrated_document),
}
FORMAT_VERSION = max(MIGRATIONS) + 1
