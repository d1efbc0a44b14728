"""The command line and the interactive prompt. This is the only package that prints.

cli.py         parses the arguments, and runs scripts, piped input or the prompt
repl.py        the interactive prompt
completion.py  works out what Tab completes
history.py     keeps the prompt's history, without credentials
colours.py     highlights the syntax of statements and models
printer.py     prints results, notices, errors and the progress bar
formats.py     formats rows as a table, CSV, JSON or Markdown
demo.py        generates the sample table for --demo
"""
