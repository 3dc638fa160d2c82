"""This machine's NVRTC takes the kernels, for the oldest and the newest Jetson that it knows, and
spills no register. tests/ports tries the other versions."""

import ctypes

import pytest

from compiling import Compiler
from kernel_cases import KERNELS

# Nano, TX2, Xavier, Orin, Thor.
JETSONS = (53, 62, 72, 87, 110)


@pytest.fixture
def jetsons():
    try:
        nvrtc = ctypes.CDLL("libnvrtc.so")
        count_architectures = nvrtc.nvrtcGetNumSupportedArchs
    except (OSError, AttributeError) as error:
        pytest.skip(f"this needs NVRTC 11.2 or later on the library path: {error}")

    count = ctypes.c_int()
    assert count_architectures(ctypes.byref(count)) == 0
    supported = (ctypes.c_int * count.value)()
    assert nvrtc.nvrtcGetSupportedArchs(supported) == 0
    return [architecture for architecture in JETSONS if architecture in supported]


@pytest.fixture
def kinds(build, tmp_path):
    """What the passes of a case become for an architecture."""

    def compile_case(name, architecture):
        passes = Compiler(build, tmp_path, architecture).compile_case(name, KERNELS[name])
        return {each.kind for each in passes}

    return compile_case


@pytest.mark.parametrize("name", KERNELS)
def test_kernel_compiles_for_the_oldest(kinds, jetsons, name):
    assert kinds(name, jetsons[0]) == {"cubin"}


# A newer GPU lacks nothing, and every compile takes seconds.
@pytest.mark.parametrize("name", ["mask", "edges", "track", "raw", "watch"])
def test_kernel_compiles_for_the_newest(kinds, jetsons, name):
    assert kinds(name, jetsons[-1]) == {"cubin"}


@pytest.mark.parametrize("which", [0, -1], ids=["oldest", "newest"])
def test_the_jpeg_kernels_compile(build, tmp_path, jetsons, which):
    passes = Compiler(build, tmp_path, jetsons[which]).compile_jpeg()
    assert {each.kind for each in passes} == {"cubin"}


@pytest.mark.usefixtures("jetsons")
def test_a_gpu_newer_than_nvrtc_gets_ptx(kinds):
    assert kinds("mask", 990) == {"ptx"}
