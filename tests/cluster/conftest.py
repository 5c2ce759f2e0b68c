import pytest

from tests.cluster.control_plane import ControlPlane
from tests.programs import Programs


@pytest.fixture
def cluster(tmp_path):
    with Programs() as programs:
        yield ControlPlane(tmp_path, programs)
