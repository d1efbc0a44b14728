"""ASOF and RELATED: from the links that a statement names to a source that has related terms as columns.

links.py         resolves each link's table and columns, and refuses what is unclear
times.py         resolves ASOF, and the time of each link
link_checks.py   looks at the linked rows, for leaks and for rows that go unseen
written.py       resolves the terms that a user wrote
computing.py     adds terms to a source, after these checks:
schemas.py           that the tables still have the columns that the terms read
join_sizes.py        that no join would explode
candidates.py    proposes terms, from the types of the columns and the ages of the rows
search.py        computes those on samples, and keeps the few that learners/term_selection.py chooses
summaries.py     chooses among the candidates where there is no target, as for CLUSTER
presence.py      rewrites a learned test that only asks whether there are any rows
"""
