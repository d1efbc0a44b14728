"""Revision: a search that starts from a stored model, and pays for each change to it."""
