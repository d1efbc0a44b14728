"""DuckDB: the connection, the knowledge base, and rows as arrays. The only user of duckdb and sqlalchemy."""
