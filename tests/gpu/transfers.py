"""Counts the bytes that cross to and from the GPU for each frame of linked cameras.

The daemon runs on fake devices, with tests/cuda/copy-counter.c in front of the driver. The cameras
capture one frame at a time, so the counts are exact. tests/cuda runs this on the emulated GPU.
"""

import os
import re
import struct
import subprocess
import sys
import time
from typing import NamedTuple

import cv2
import numpy as np

from kernels.examples import kernel
from tree import ROOT

sys.path += [str(ROOT / "tests" / name) for name in ("daemon", "server", "fake-device")]
from nodes import Mode  # noqa: E402
from server_rig import Site  # noqa: E402

# More frames than can be on their way at once, so a picture tells which frame it was made of.
LENGTH = 8
TOLERANCE = 10
BLUR = {"op": "gaussian", "size": 5}


class Traffic(NamedTuple):
    uploaded: int
    downloaded: int
    within: int


def driver_path(variables):
    """The file that a process with these variables gets for libcuda.so.1."""
    script = "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())"
    command, environment = [sys.executable, "-c", script], {**os.environ, **variables}
    maps = subprocess.check_output(command, env=environment, text=True, timeout=120)
    return re.search(r"/.*/libcuda\.so[.\d]*$", maps, re.MULTILINE)[0]


class Counter:
    LAYOUT = struct.Struct("=3Q")

    def __init__(self, build, folder, variables):
        library = build / "tests/cuda/counter/libcuda.so.1"
        assert library.exists(), "run `make test-programs`"
        (folder / "libcuda-behind.so").symlink_to(driver_path(variables))
        self.file = folder / "counts"
        self.file.write_bytes(bytes(self.LAYOUT.size))

        others = {**os.environ, **variables}.get("LD_LIBRARY_PATH")
        path = ":".join(map(str, filter(None, [library.parent, folder, others])))
        self.variables = {**variables, "LD_LIBRARY_PATH": path, "COPY_COUNTS": str(self.file)}

    def read(self):
        return np.array(self.LAYOUT.unpack(self.file.read_bytes()))


class Scene(Site):
    """A mono and a colour camera. A subclass adds their entries, and sets `output` to the loopback
    device that gets picture(), and `uploads` and `downloads` to what a frame may copy."""

    def __init__(self, build, folder, width, height):
        super().__init__(build, folder)
        self.pixels = width * height
        random = np.random.default_rng(0)
        self.mono = random.integers(0, 256, (LENGTH, height, width), np.uint8)
        self.colour = random.integers(0, 256, (LENGTH, height, width, 3), np.uint8)
        self.feeders = {
            "mono": self.camera(Mode("GREY", width, height, list(self.mono)), frames_left=0),
            "colour": self.camera(Mode("BGR3", width, height, list(self.colour)), frames_left=0),
        }
        self.n_captured = 0

    def source(self, name):
        return {"device": self.feeders[name].path, "timeout": "never"}

    def capture(self):
        """One frame of each camera, the mono one first. Returns its place in the clip."""
        self.output.record(1)
        self.n_captured += 1
        for name, camera in self.feeders.items():
            camera.capture(1)
            self.wait(
                lambda: self.metric("frames_processed_total", name) == self.n_captured,
                f"{name} to process frame {self.n_captured}",
            )
        return (self.n_captured - 1) % LENGTH

    def is_warm(self):
        """While chains are compiled, a frame may be late, be lost, or lack the other camera's."""
        expected = self.picture(self.capture()).tobytes()
        deadline = time.monotonic() + 1
        while self.output.state.frames_to_record and time.monotonic() < deadline:
            time.sleep(0.01)
        return (
            not self.output.state.frames_to_record and self.output.recorded()[-1].data == expected
        )

    def play(self, backend, counter):
        """Returns the loopback's bytes and the traffic, each by the frame's place in the clip."""
        self.start(backend=backend, **counter.variables)
        self.wait(lambda: self.is_warm() and self.is_warm(), "the right picture")

        written, traffic = [None] * LENGTH, [None] * LENGTH
        before = counter.read()
        for _ in range(LENGTH):
            number = self.capture()
            written[number] = self.output.recorded()[0].data
            after = counter.read()
            traffic[number], before = Traffic(*(after - before).tolist()), after
        return written, traffic


class Tiled(Scene):
    """Each camera has a chain, and a third shows the two results side by side."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.add("mono", self.source("mono"), (BLUR, {"op": "threshold", "value": 127}))
        self.add("colour", self.source("colour"), (BLUR, {"op": "invert"}))
        chain = (
            {"op": "camera", "name": "mask", "camera": "mono", "tolerance": TOLERANCE},
            {"op": "tile", "pictures": ["source", "mask"]},
        )
        self.output = self.route("both", {"camera": "colour"}, "BGR3", chain)
        self.uploads = {"mono": self.pixels, "colour": 3 * self.pixels}
        self.downloads = {"the tiled picture": 6 * self.pixels}

    def picture(self, number):
        mono, colour = (
            cv2.GaussianBlur(clip[number], (5, 5), 0, borderType=cv2.BORDER_REPLICATE)
            for clip in (self.mono, self.colour)
        )
        mask = cv2.threshold(mono, 127, 255, cv2.THRESH_BINARY)[1]
        return np.hstack([255 - colour, cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR)])


class Paired(Scene):
    """The colour camera's step has the mono camera as its `with`, whose own chain runs as well."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.route("mono", self.source("mono"), "GREY", (BLUR,))
        step = {**self.step(), "with": "mono", "tolerance": TOLERANCE}
        self.output = self.route("colour", self.source("colour"), "BGR3", (step,))
        self.uploads = {"mono": self.pixels, "colour": 3 * self.pixels}
        self.downloads = {"mono's result": self.pixels, "colour's result": 3 * self.pixels}

    def picture(self, number):
        return self.colour[number] + self.mono[number][..., np.newaxis] + np.uint8(1)


class KernelWith(Paired):
    def step(self):
        arguments = "PtrStepSz<uchar3> src, PtrStepSz<uchar3> dst, PtrStepSzb with"
        body = (
            "uchar3 p = src(y, x); int add = 1 + (with.cols ? with(y, x) : 0);"
            " dst(y, x) = make_uchar3(p.x + add, p.y + add, p.z + add);"
        )
        (self.folder / "add.cu").write_text(kernel(arguments, body))
        return {"op": "kernel", "file": "add.cu", "input": "BGR3", "output": "BGR3"}


class PluginWith(Paired):
    """tests/plugin/step.c does its sums on the host, so it makes three copies of its own."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.uploads["the plug-in's own copy"] = 3 * self.pixels
        self.downloads["the plug-in's own two copies"] = 6 * self.pixels

    def step(self):
        return {"op": "plugin", "file": self.build / "tests/plugin/step.so", "with_format": "BGR3"}


SCENES = [Tiled, KernelWith, PluginWith]


def check(kind, build, folder, size, variables, report=print):
    """Plays a scene on the GPU and, unless it has a kernel, on the CPU."""
    counter, played = Counter(build, folder, variables), {}
    for backend in ["cuda"] if kind is KernelWith else ["cuda", "cpu"]:
        (folder / backend).mkdir()
        with kind(build, folder / backend, *size) as scene:
            played[backend] = scene.play(backend, counter)
            report(f"\n{kind.__name__}, {size[0]}x{size[1]}, {scene.said('back end ')}")
        if backend == "cuda":
            report(f"  allowed up: {scene.uploads}\n  allowed down: {scene.downloads}")
            for traffic in dict.fromkeys(played["cuda"][1]):
                report(f"  {played['cuda'][1].count(traffic)} of {LENGTH} frames: {traffic} bytes")

    written, traffic = played["cuda"]
    references = {"OpenCV": [scene.picture(number).tobytes() for number in range(LENGTH)]}
    if "cpu" in played:
        references["the CPU back end"] = played["cpu"][0]
    for name, reference in references.items():
        wrong = [number for number in range(LENGTH) if written[number] != reference[number]]
        assert not wrong, f"the frames {wrong} differ from those of {name}"
        report(f"  all {LENGTH} frames on the loopback device have the bytes of {name}")

    allowed = sum(scene.uploads.values()), sum(scene.downloads.values())
    assert {frame[:2] for frame in traffic} == {allowed}, f"{traffic}, but {allowed} is allowed"
