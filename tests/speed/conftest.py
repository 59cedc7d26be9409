import pytest
from bench.session import ENVIRONMENT


@pytest.fixture(scope="module", autouse=True)
def same_heap_at_each_launch():
    """Where blocks lie changes how reads join up, and so would change a count now and then."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIXTURE_MALLOC_SEED", "1")
        patch.setitem(ENVIRONMENT, "FIXTURE_MALLOC_SEED", "1")
        yield
