import pathlib
import sys

import pytest

HERE = pathlib.Path(__file__).resolve().parent
sys.path += [str(HERE.parent / name) for name in ("video", "server", "daemon", "fake-device")]
pytest.register_assert_rewrite("clips", "ip_cameras", "recordings", "server_rig", "server_client")


@pytest.fixture
def site(build, tmp_path):
    """A daemon with an http group, not yet started, which must end cleanly."""
    from server_rig import Site

    with Site(build, tmp_path) as made:
        yield made
