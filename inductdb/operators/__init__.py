"""One module for each kind of statement: a node and a context in, an outcome out."""
