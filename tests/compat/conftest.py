"""`released` holds files as users have them. Add to it, and never edit what is there."""

import os
import shutil

import pytest

from tree import ROOT

# The two GPU examples need nvcc, so their configs get another plug-in of the released header.
PLUGINS = {
    "every-setting/plugin.so": "plugin.so",
    "examples/gpu-source/ramps.so": "plugin.so",
    "examples/host-plugin/spotlight.so": "spotlight.so",
    "examples/thrust-plugin/bright.so": "plugin.so",
}


@pytest.fixture
def released(build, tmp_path):
    """A copy of that folder, with the plug-ins built."""
    copy = shutil.copytree(ROOT / "tests/compat/released", tmp_path / "released")
    for place, name in PLUGINS.items():
        shutil.copy(build / "tests/compat" / name, copy / place)
    (copy / "every-setting/users").chmod(0o640)
    return copy


@pytest.fixture
def environment(build):
    """Gives the environment for a back end. That of cuda has the emulated GPU."""

    def for_backend(backend):
        if backend == "cpu":
            return os.environ
        if "CUDA=yes" not in (build / "settings").read_text().split():
            pytest.skip("built without the CUDA toolkit")
        emulator = build / "tests/cuda/emulator"
        assert (emulator / "libcuda.so.1").exists(), "run `make test-programs`"
        return dict(os.environ, LD_LIBRARY_PATH=emulator, CACHE_DIRECTORY=emulator / "cache")

    return for_backend
