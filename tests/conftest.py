import os
from pathlib import Path

import pytest

LONGEST = ("spine", "deployment", "matrix", "released", "own_system", "audit", "newcomers", "own", "simulate")


def pytest_configure(config):
    """librosa, an oracle, compiles into numba's disk cache, which workers would corrupt if they shared it."""
    worker = os.environ.get("PYTEST_XDIST_WORKER", "main")
    os.environ["NUMBA_CACHE_DIR"] = str(config.rootpath / ".pytest_cache" / "numba" / worker)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real speech, ASVspoof protocols and published scores."""
    if not os.environ.get("GANBA_TEST_DATA"):
        pytest.skip("GANBA_TEST_DATA is unset")
    return Path(os.environ["GANBA_TEST_DATA"]).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share costly fixtures, so they share a worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
    # The longest folders go first, so that the workers finish together.
    items.sort(key=lambda item: (*LONGEST, folder := item.path.parent.name).index(folder))
