"""A module for each statement, named after it: its node, what it does, and its help."""
