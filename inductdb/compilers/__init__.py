"""Models as text: for people, for SQL engines and for other languages. Nothing here reads or writes."""
