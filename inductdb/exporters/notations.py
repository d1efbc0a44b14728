"""The other ways to write rules, by name."""

from inductdb.exporters.attributional import attributional_text
from inductdb.exporters.english import english_text

NOTATIONS = {"attributional": attributional_text, "english": english_text}
