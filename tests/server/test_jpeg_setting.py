"""Who encodes and decodes: on the GPU under `make test-gpu`, and otherwise on the emulated one."""

import pathlib
import re
import sys

import numpy as np
import pytest

from daemon_pictures import is_filler, mode, photo
from daemon_rig import BACKEND, INVERT
from server_rig import PATTERN

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "cuda"))

RESTART_INTERVAL = b"\xff\xdd\x00\x04"
TIMES = r"(\w+)s on the (\w+) \(GPU ([\d.]+) ms, CPU ([\d.]+) ms\)"


@pytest.fixture
def emulator(build, camchain, tmp_path):
    from emulation import Emulator

    if "CUDA=yes" not in (build / "settings").read_text().split():
        pytest.skip("built without the CUDA toolkit")
    return Emulator(build, camchain, tmp_path)


@pytest.fixture
def start(site, emulator):
    def run(jpeg, **variables):
        site.settings.update(backend="cuda", jpeg=jpeg)
        site.start(
            backend=None, **(variables or ({} if BACKEND == "cuda" else emulator.settings()))
        )
        return site.said("back end cuda")

    return run


def is_gpus(jpeg):
    """Only the GPU's files have restart markers."""
    return RESTART_INTERVAL in jpeg[: jpeg.index(b"\xff\xda")]


def add_webcam(site, **sinks):
    camera = site.camera(mode("YUYV", photo()))
    site.add("front", {"device": camera.path}, INVERT, **sinks)
    return camera


def await_maker(site, viewer, on_gpu):
    def made():
        part = viewer.part()
        return is_gpus(part.data) == on_gpu and not is_filler(part.picture) and part

    return site.wait(made, "the other encoder")


@pytest.mark.parametrize("stream", [{}, {"width": 100, "quality": 97}])
def test_a_viewer_sees_the_same_pixels_through_every_change(site, start, stream):
    add_webcam(site, stream=stream)
    assert "JPEG encodes on the GPU and decodes on the GPU" in start("cuda")
    viewer = site.watch()
    first = await_maker(site, viewer, True).picture
    assert first.shape[1] == stream.get("width", 160)

    for backend, jpeg in ("cuda", "cpu"), ("cuda", "cuda"), ("cpu", "auto"), ("cuda", "cuda"):
        site.settings.update(backend=backend, jpeg=jpeg)
        site.reload()
        assert np.array_equal(await_maker(site, viewer, jpeg == "cuda").picture, first)


def test_only_compressed_bytes_reach_the_host(site, start, emulator):
    add_webcam(site)
    start("cuda", **emulator.settings())
    assert all(is_gpus(site.jpeg(view)) for view in ("result", "source"))
    assert {line for line in emulator.log if line.startswith("+ copy device")} == set()

    site.settings["jpeg"] = "cpu"
    site.reload()
    await_maker(site, site.watch(), False)
    assert "+ copy device to pinned" in emulator.log


def test_a_viewer_outlasts_an_unplugged_camera(site, start):
    camera = add_webcam(site)
    start("cuda")
    viewer = site.watch()
    first = await_maker(site, viewer, True).picture

    camera.unplug()
    viewer.until(lambda part: is_filler(part.picture))
    camera.plug()
    assert np.array_equal(await_maker(site, viewer, True).picture, first)


def test_auto_takes_the_faster_and_says_so(site, start):
    add_webcam(site)
    choices = re.findall(TIMES, start("auto"))

    assert [work for work, *_ in choices] == ["encode", "decode"]
    for _, chosen, gpu, cpu in choices:
        assert float(gpu if chosen == "GPU" else cpu) == min(float(gpu), float(cpu))
    await_maker(site, site.watch(), choices[0][1] == "GPU")


def test_auto_does_not_trust_a_gpu_whose_pixels_differ(site, start, emulator):
    site.add("front", PATTERN)
    line = start("auto", **emulator.settings(), EMULATED_GPU_SPOIL="device")

    assert line.endswith("JPEG encodes on the CPU and decodes on the CPU")
    for work in "encode", "decode":
        assert "first differs at" in site.said(f"warning: the CPU will {work} JPEG")


def test_cuda_is_refused_on_the_cpu_back_end(site, camchain):
    site.add("front", PATTERN)
    site.start(backend="cpu")
    site.settings.update(backend="cpu", jpeg="cuda")
    site.reload()

    cause = 'jpeg = "cuda" needs the cuda back end'
    assert cause in site.status("config rejected")
    for command in "check", "run":
        result = camchain(command, "-c", site.config, text=True)
        assert result.returncode != 0 and cause in result.stderr
