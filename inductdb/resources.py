"""Reads the grammar and the schema. They are beside the package in a checkout, and under bundled/ in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def read_resource(name: str) -> str:
    bundled = _PACKAGE / "bundled"
    folder = bundled if bundled.is_dir() else _PACKAGE.parent
    return (folder / name).read_text(encoding="utf-8")
