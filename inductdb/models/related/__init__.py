"""Related tables: how a model reaches them, and what it computes from them.

links.py    a link: a table, the columns that join it to its parent, and the column that dates its rows
terms.py    a related term: a column, an age or an aggregate that is computed over a link
sql.py      the joins that compute some terms, in any SQL dialect

A related term is an attribute like any other. It is added to the source as a column before anything else reads the
rows, so learners and the kinds of model know nothing of links.
"""
