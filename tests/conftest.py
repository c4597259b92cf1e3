import os

import pytest
from hypothesis import settings

from dtcore.data.datasets import registry

os.environ[registry.OFFLINE] = "1"
os.environ["MPLBACKEND"] = "agg"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_file():
    """Give the path of a registered file, or skip the test if it is not cached."""

    def find(name):
        if not registry.is_cached(registry.entries(name)[0]):
            pytest.skip(f"{name} is not cached; run `dtcore data fetch` or set DTCORE_DATA")
        return registry.fetch(name)

    return find
