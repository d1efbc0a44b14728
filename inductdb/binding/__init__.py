"""A statement's names and options resolved against the database: sources, roles, calls, destinations."""
