"""Steps that several learners share.

`covering` is the sequential covering loop, `rule_lists` turns the rules that a search found into a model, `grouping`
handles targets with very many classes, `cuts` resolves the option of that name, and `pruning` cuts a tree back.
"""
