import pathlib
import sys

import pytest

HERE = pathlib.Path(__file__).resolve().parent
NEIGHBOURS = "cuda", "daemon", "fake-device", "server"
sys.path += [str(HERE), *(str(HERE.parent / name) for name in NEIGHBOURS)]
pytest.register_assert_rewrite("plugin_rig")


@pytest.fixture
def plugin_site(build, tmp_path):
    """A daemon for the mocks, not yet started, which must end cleanly."""
    from plugin_rig import PluginSite

    with PluginSite(build, tmp_path) as made:
        yield made
