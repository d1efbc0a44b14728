"""A model or a result as text, for people, SQL engines and other languages. Nothing here reads or writes."""
