"""Runs scripts, statement by statement.

session.py     the Session, which parses and runs each statement, and the Listener that receives the results
interrupts.py  makes sure that Ctrl-C is never lost between statements
run_log.py     records each run of a scout, which is a stored script
cluster.py     sends the learners' jobs to a Dask cluster instead of local threads
"""
