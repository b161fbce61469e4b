import os
from pathlib import Path

import pytest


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
