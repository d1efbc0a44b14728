import hashlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# numba's cache misses a change in a kernel or a constant that another file uses, so each state of them gets its own.
_kernels = {path for path in ROOT.glob("inductdb/**/*.py") if b"ees.jit" in path.read_bytes()}
_constants = {tuning for path in _kernels for tuning in path.parent.glob("tuning.py")} | {ROOT / "inductdb/limits.py"}
_compiled = sorted({*_kernels, *_constants, *ROOT.glob("inductdb/ees/*.py")})
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in _compiled)).hexdigest()
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / _digest[:12])


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="write each script's transcript as its expected output")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def db():
    import inductdb

    with inductdb.connect() as database:
        yield database


@pytest.fixture
def robots(db):
    from inductdb.shell.demo import add_robots

    add_robots(db._session)
    return db


@pytest.fixture
def iris(db):
    """Fisher's irises, from scikit-learn's copy."""
    from sklearn.datasets import load_iris

    data = load_iris(as_frame=True)
    frame = data.data.set_axis(["sepal_length", "sepal_width", "petal_length", "petal_width"], axis=1)
    db.register("frame", frame.assign(species=data.target_names[data.target]))
    db.execute("CREATE TABLE iris AS FROM frame")
    return db
