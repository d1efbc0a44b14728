"""How well models and learners do: measures inside DuckDB, and cross-validation on arrays."""
