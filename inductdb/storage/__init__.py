"""Everything that talks to DuckDB. This is the only package that uses duckdb and sqlalchemy.

The connection:

  engine.py              runs SQL, and handles transactions, interruption and temporary tables
  results.py             streams or materializes the rows of a result
  variables.py           reads and sets DuckDB's variables

The user's data:

  tables.py              finds and splits tables
  fingerprints.py        tells whether the rows of a source have changed
  column_batches.py      reads the columns of a wide table a batch at a time
  profile.py             counts what each column holds, and judges whether a learner can use it
  encoding.py            loads rows into the numeric arrays of a Dataset
  counted_rows.py        counts weighted rows as effective rows, for the histograms
  histograms.py          computes the histograms that are stored with a model, for DRIFT and for exports

The knowledge base, which is the set of tables that schema.sql defines in the schema `induct`:

  knowledge.py           stores, loads, approves and drops versions of models
  macros.py              maintains the macros through which plain SQL runs a model
  scouts.py              stores scouts (named scripts) and the log of their runs
  knowledge_tables.py    reads and writes those tables through SQLAlchemy Core
  sqlalchemy_dialect.py  connects SQLAlchemy to the engine
  formats.py             creates and checks the tables, and upgrades older ones with migrations/

Files:

  model_json.py          writes and reads a model as JSON; json_summaries.py checks the summaries in it
  atomic_write.py        writes a file completely or not at all
  open_files.py          keeps statements from opening the file of an open database
"""
