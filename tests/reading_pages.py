"""Exports the HTML page of a model, and reads what it says."""

import html
import re

from runners import exported


def words(markup):
    text = re.sub(r"(?s)<style>.*?</style>|<script.*?</script>|</?(a|b|i|span|code)\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def element(page, name):
    """The markup of the element that has an id, and holds no other of its tag."""
    return re.search(rf'(?s)<(\w+)[^<>]* id="{name}".*?</\1>', page)[0]


def said(page, name):
    return words(element(page, name)).replace("\N{EN DASH}", "-")


def part(page, number):
    """What the row of a rule or a line says, without any warning."""
    return said(re.sub(r'<span class="flag">.*?</span>', "", page), f"part-{number}")


def page_of(db, test=None, model="m", by=None):
    options = [f"{name} = {value}" for name, value in (("test", test), ("by", by)) if value]
    return exported(db, model, "m.html", f"WITH ({', '.join(options)})" if options else "")
