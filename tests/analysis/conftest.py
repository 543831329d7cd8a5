from datetime import timedelta

import pytest

from efm.core import times


@pytest.fixture
def ago():
    return lambda days: times.stamp(times.now() - timedelta(days=days))
