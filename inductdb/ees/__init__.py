"""Encoded examples, and the EES: the bitmap index on which learners evaluate rules."""
