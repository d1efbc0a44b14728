"""The statements of the language, with one module or package for each.

A module is named after its statement, so SHOW MODEL is in `show_model.py`. It defines three things: the node that the
parser builds, a function that runs that node in a `Context` and returns an `Outcome`, and a `STATEMENT` that joins
the two with the text of HELP. `learn/` is a good one to read first.

declaration.py   the class of `STATEMENT`
registry.py      the list of all statements, and the `Language` that parses and runs them
sql/             every other statement, which goes to DuckDB
"""
