"""HIDER and DQ, which cover the rows with one evolved rule after another."""
