"""A GPU that is missing or fails. The emulator ends with status 70 on a leak or a stale handle."""

import ctypes
import shutil

import pytest

from emulation import ILLEGAL_ADDRESS, INVALID_VALUE, NO_DEVICE, OUT_OF_MEMORY
from oracle.case import Case, step

# Two kernels and several planes, in one band; and the least that takes two bands.
SMALL = Case([step("gray"), step("dilate", size=8)], "NV12", 38, 22, "clouds", "YU12", n_frames=2)
BANDED = Case([step("threshold", value=[127, 127, 127])], "BGR3", 1024, 684, "noise", "GREY")
WAITS = ("cuEventSynchronize", "cuStreamQuery")
RELEASES = ("Destroy", "Free", "Release", "Unload", "StreamSynchronize")


def split_calls(run):
    """The numbered calls that do the work, and those that only release what it took."""
    calls = list(enumerate(run.calls, 1))
    end = max(number for number, name in calls if name in WAITS)
    assert all(name == "cuCtxSetCurrent" or is_release(name) for _, name in calls[end:])
    return calls[:end], calls[end:]


def is_release(name):
    return any(word in name for word in RELEASES)


def warm_run(emulator, case):
    """With the kernels in the cache, every run makes the same calls."""
    emulator.process(case)
    return emulator.agree(case)


@pytest.mark.parametrize(
    "code, text", [(OUT_OF_MEMORY, "OUT_OF_MEMORY"), (ILLEGAL_ADDRESS, "ILLEGAL_ADDRESS")]
)
def test_every_call_is_checked(emulator, code, text):
    working, _ = split_calls(warm_run(emulator, SMALL))

    for number, name in working:
        run = emulator.process(SMALL, fail=(number, code))
        assert run.status == 1, f"call {number}, {name}: {run.messages}"
        assert run.messages.count(f"{name} failed") == 1, f"call {number}: {run.messages}"
        assert name.startswith("nvrtc") or f"CUDA_ERROR_{text}" in run.messages


def test_a_failure_between_bands_leaves_no_work_on_freed_frames(emulator):
    working, _ = split_calls(warm_run(emulator, BANDED))
    names = [name for _, name in working]
    assert "cuStreamWaitEvent" in names

    for number, name in working[names.index("cuMemcpy2DAsync") :]:
        run = emulator.process(BANDED, fail=(number, INVALID_VALUE))
        assert (run.status, run.output) == (1, b""), f"call {number}, {name}: {run.messages}"
        assert f"{name} failed" in run.messages


def test_a_failed_release_is_a_warning_and_the_rest_is_released(emulator):
    good = warm_run(emulator, SMALL)

    for number, name in split_calls(good)[1]:
        run = emulator.process(SMALL, fail=(number, INVALID_VALUE))
        assert (run.status, run.output) == (0, good.output), f"{name}: {run.messages}"
        assert f"{name} failed" in run.messages


@pytest.mark.parametrize(
    "name, message",
    [
        ("nvrtcCreateProgram", "nvrtcCreateProgram failed"),
        ("nvrtcCompileProgram", "nvrtcCompileProgram failed: NVRTC_ERROR: the log is empty"),
        ("nvrtcGetCUBINSize", "sizing NVRTC's output failed"),
        ("nvrtcGetCUBIN", "fetching NVRTC's output failed"),
    ],
)
def test_a_failed_compile_is_reported_and_not_cached(emulator, tmp_path, name, message):
    emulator.variables["CACHE_DIRECTORY"] = str(tmp_path / "cache")
    run = emulator.process(SMALL, fail=(name, OUT_OF_MEMORY))

    assert run.status == 1 and message in run.messages
    assert not list(tmp_path.glob("cache/*"))


def test_an_error_without_a_name_is_given_by_number(emulator):
    run = emulator.process(SMALL, fail=("cuMemHostAlloc", 12345))
    assert run.status == 1 and "cuMemHostAlloc failed with CUDA error 12345" in run.messages


def test_auto_takes_the_gpu_and_names_it(emulator):
    run = emulator.agree(SMALL, backend="auto")
    assert "using the cuda back end: Emulated discrete, sm_90" in run.messages


def assert_no_gpu(emulator, reason, **settings):
    expected = emulator.expected(SMALL)

    run = emulator.process(SMALL, "auto", **settings)
    assert (run.status, run.output) == (0, expected), run.messages
    assert "using the cpu back end" in run.messages
    assert reason in run.messages.partition("no GPU because")[2]

    run = emulator.process(SMALL, "cuda", **settings)
    assert (run.status, run.output) == (1, b"")
    assert reason in run.messages.partition("cannot use the cuda back end")[2]


@pytest.mark.parametrize("name", ["cuInit", "cuDevicePrimaryCtxRetain", "nvrtcVersion"])
def test_a_gpu_that_does_not_start(emulator, name):
    assert_no_gpu(emulator, f"{name} failed", fail=(name, NO_DEVICE))


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


def test_no_driver(emulator):
    if has_driver():
        pytest.skip("this machine has an NVIDIA driver")
    emulator.variables["LD_LIBRARY_PATH"] = ""
    assert_no_gpu(emulator, "no NVIDIA driver is installed")


@pytest.mark.parametrize(
    "library, reason", [("libcuda.so.1", "lacks cu"), ("libnvrtc.so", "lacks nvrtc")]
)
def test_a_library_that_lacks_a_function(emulator, build, tmp_path, library, reason):
    shutil.copy(build / "tests/fake-device.so", tmp_path / library)
    emulator.variables["LD_LIBRARY_PATH"] = f"{tmp_path}:{emulator.libraries}"
    assert_no_gpu(emulator, f"{library} {reason}")
