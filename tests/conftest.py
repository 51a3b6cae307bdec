from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """Public recordings kept beside the checkout. They are not part of the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the public recordings are not beside this checkout")
    return REAL_DATA
