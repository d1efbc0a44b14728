"""The fixtures that any test may ask for, and the settings that keep the whole suite quick."""

import gc
import os
import signal

import pytest

# Each worker of `pytest -n` has one core, so more threads for linear algebra would only wait for one another.
# NumPy reads this when it is first imported, which is why the fixtures below import what they need themselves.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Many tests start a Python process. Without saved bytecode, each would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Importing libraries and compiling kernels make many objects and little garbage.
gc.set_threshold(50_000)
# A shell makes its background jobs ignore Ctrl-C, and so would the programs that the tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("runners")


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="write each script's transcript as its expected output")


@pytest.fixture(scope="session", autouse=True)
def share_out_compilation(tmp_path_factory):
    """Under `pytest -n`, let one worker compile each learner. The others then find it in the kernel cache."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        return
    from contract import LEARNERS

    from inductdb.learners.precompiling import precompile
    from inductdb.work import Work

    shared_folder = tmp_path_factory.getbasetemp().parent
    for name in LEARNERS:
        try:
            (shared_folder / f"compiling-{name}").touch(exist_ok=False)
        except FileExistsError:
            continue
        precompile(name, Work())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Run each test in an empty folder of its own, so that it can write files under short names."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def db():
    """An empty database in memory."""
    import inductdb

    with inductdb.connect() as database:
        yield database


@pytest.fixture
def robots(db):
    """The database, with the table `robots` that `--demo` adds."""
    from inductdb.shell.demo import add_robots

    add_robots(db._session)
    return db


@pytest.fixture
def shop(db):
    """The database, with the schema `shop` that `--demo` adds."""
    from inductdb.shell.demo import add_shop

    add_shop(db._session)
    return db


@pytest.fixture
def iris(db):
    """The database, with Fisher's irises from scikit-learn in the table `iris`."""
    from sklearn.datasets import load_iris

    data = load_iris(as_frame=True)
    frame = data.data.set_axis(["sepal_length", "sepal_width", "petal_length", "petal_width"], axis=1)
    db.register("frame", frame.assign(species=data.target_names[data.target]))
    db.execute("CREATE TABLE iris AS FROM frame")
    return db


@pytest.fixture(scope="session")
def psql():
    """The command line of a client of a PostgreSQL server. All tests share the server, so use temporary tables."""
    from runners import postgres_server

    with postgres_server() as command:
        yield command


@pytest.fixture(scope="session")
def spark_session():
    from pyspark.sql import SparkSession

    settings = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1", "spark.ui.enabled": False}
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()
