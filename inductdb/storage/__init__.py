"""Sources to arrays, models to rows and back, and file readers. The only user of duckdb and sqlalchemy."""
