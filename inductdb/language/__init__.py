"""Parses the text of a script into statement nodes. This is the only package that uses lark.

The modules, in the order in which a statement passes through them:

  tokens.py         splits text into tokens, by DuckDB's rules
  scripts.py        groups the tokens into statements, and keeps blocks such as FOR ... END FOR together
  parser.py         decides whether a statement is one of inductdb's or plain SQL, and returns its node
  grammar.py        feeds the tokens of an inductdb statement to the LALR parser for grammar/inductdb.lark
  builder.py        turns the resulting parse tree into nodes
  nodes.py          defines the nodes that statements share; each statement's own node is in statements/

common_tables.py finds the WITH clauses in SQL, and topics.py defines what HELP and completion know about a statement.
"""
