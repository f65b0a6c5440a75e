import pytest

import boundlab as bl


@pytest.fixture
def saved(tmp_path):
    def write(text, name="pool.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def load(saved):
    return lambda text, name="pool.csv", **options: bl.load(saved(text, name), **options)
