"""Turns a model or a query result into text: for people, for SQL engines and for other languages.

Nothing here touches a file or the database. statements/export_model/ picks a format, gathers what it needs and writes
the text that is returned. Every executable form of a model must predict exactly what PREDICT does.

    dialects/                a query for DuckDB, PostgreSQL, SQLite or Spark
    programs.py              a function in a programming language; python.py and javascript.py supply the syntax
    pmml/                    a PMML document
    html/, templates/        a model's page, and the HTML that a notebook shows
    dot.py                   a flowchart for Graphviz
    rulesets.py              a ruleset for each class, in the notation of english.py or attributional.py
    bin_tables.py            a scorecard as the classic table of bins, in text or CSV
    tables.py                a query result as a table for the terminal
    heading.py               the comment at the top of an export, which says where the model came from
    raw_text.py              which blank or padded texts exported code may accept
"""
