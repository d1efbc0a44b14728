"""The grammar and the schema, which lie beside the package in a checkout and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def read_resource(name: str) -> str:
    bundled = _PACKAGE / "bundled"
    return ((bundled if bundled.is_dir() else _PACKAGE.parent) / name).read_text(encoding="utf-8")
