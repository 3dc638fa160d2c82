"""Every primitive compiles for each Jetson's GPU, with the NVRTC nearest to its JetPack's."""

import re

import pytest

from compiling import Compiler
from kernel_cases import KERNELS
from oracle.case import Case
from oracle.geometry_cases import crop
from ports import fetch
from tree import ROOT, output_of

CUBINS = {"11.3": (53, 62, 72), "12.1": (87,), "12.6": (87,), "13.0": (87, 110)}
# NVRTC 10.2 for x86 has built-in functions only for desktop GPUs, so each board gets the PTX for
# the one below it. The device code is the same for both.
DESKTOP_BELOW = {53: 52, 62: 61, 72: 70}
# Two primitives serve views alone: those of a YUV camera, and of a picture with an odd side.
WATCHED = Case([crop(1, 1, 37, 21)], "YUYV", 64, 64, output="BGR3")


@pytest.fixture(autouse=True)
def toolkit(build):
    if "CUDA=yes" not in (build / "settings").read_text().split():
        pytest.skip("built without the CUDA toolkit")


def compile_everything(build, folder, version, architecture):
    """Returns the passes, which between them hold all primitives that NVRTC ever sees."""
    compiler = Compiler(build, folder, architecture, fetch.nvrtc(version))
    passes = [each for item in KERNELS.items() for each in compiler.compile_case(*item)]
    passes += compiler.compile_case("watched", WATCHED, views=True)
    passes += compiler.compile_jpeg()
    for example in ("float-kernel", "two-cameras"):
        passes += compiler.compile_config(ROOT / "examples" / example / "camchain.conf", "YUYV")
    assert compiler.version == version

    table = (ROOT / "daemon/compiler/primitive.h").read_text()
    primitives = set(re.findall(r"\bX\([A-Z0-9_]+, (\w+), [A-Z]+\)", table))
    # A plug-in is compiled by its author.
    assert {name for each in passes for name in each.primitives} == primitives - {"plugin"}
    return passes


@pytest.mark.parametrize(
    "version, architecture", [(version, gpu) for version, gpus in CUBINS.items() for gpu in gpus]
)
def test_cubins_spill_no_register(build, tmp_path, version, architecture):
    passes = compile_everything(build, tmp_path, version, architecture)
    assert [each for each in passes if each.kind != "cubin"] == []


@pytest.mark.parametrize("architecture", DESKTOP_BELOW)
def test_ptx_of_cuda_10_2_assembles(build, tmp_path, architecture):
    """NVRTC 10.2 passes inline PTX on unread. ptxas holds it to the GPU and to PTX 6.5."""
    desktop = DESKTOP_BELOW[architecture]
    ptxas = [fetch.old_cuda() / "usr/bin/ptxas", f"--gpu-name=sm_{architecture}"]
    passes = compile_everything(build, tmp_path, "10.2", desktop)
    files = list(tmp_path.glob("*.ptx"))
    assert len(files) == len(passes)

    for file in files:
        text = file.read_text()
        assert f".version 6.5\n.target sm_{desktop}\n" in text
        file.write_text(text.replace(f".target sm_{desktop}", f".target sm_{architecture}"))
        output_of(*ptxas, "--warn-on-spills", "--warning-as-error", file, cwd=tmp_path)


def test_the_device_code_takes_each_board_for_the_desktop_gpu_below_it():
    sources = "".join(path.read_text() for path in (ROOT / "cuda/device").iterdir())
    tests = re.findall(r"__CUDA_ARCH__(.*)", sources)
    limits = [int(re.fullmatch(r" >= (\d+)0", test)[1]) for test in tests]
    for board, desktop in DESKTOP_BELOW.items():
        assert [board >= limit for limit in limits] == [desktop >= limit for limit in limits]


def test_cuda_10_2_has_every_driver_function():
    """Its runtime library looks them up by name, as camchain does."""
    runtime = (fetch.nvrtc("10.2") / "libcudart.so").read_text("latin-1")
    wanted = re.findall(r"X\((cu\w+)\)", (ROOT / "cuda/driver.h").read_text())
    # Of some it knows only a later variant.
    known = re.findall(r"(cu[A-Z]\w+?)(?:WithFlags|_v\d)?\0", runtime)
    assert "cuInit" in wanted and set(wanted) - set(known) == set()
