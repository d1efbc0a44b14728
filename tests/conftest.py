import pytest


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
