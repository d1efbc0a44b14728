"""Six ways to cut ordered attributes into intervals."""
