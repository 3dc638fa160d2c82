"""One daemon through 1,000 reloads and 200 replugs.

It takes so many for a small leak to show in its memory. A sanitizer sees the first, so a tenth do.
"""

import pathlib
import re
from typing import NamedTuple

import numpy as np
import pytest

import nodes
from daemon_rig import Rig, gpu_bytes, is_sanitized

pytestmark = pytest.mark.xdist_group("endurance")

WIDTH, HEIGHT = 320, 240
RELOADS_A_ROUND, N_REPLUGGED = 10, 5
MIB = 1 << 20


class Usage(NamedTuple):
    descriptors: int
    threads: int
    memory: int
    gpu_memory: int  # 0 where it is not known


def chain(level, inverted=False):
    """There are two structures. Both need a buffer between their passes."""
    steps = ({"op": "erode", "size": 9}, {"op": "threshold", "value": level, "mode": "trunc"})
    return steps + ({"op": "invert"},) * inverted


class Endurance:
    def __init__(self, rig):
        self.rig = rig
        self.tuned = self.route("tuned")
        self.replugged = [self.route(f"replugged{n}") for n in range(N_REPLUGGED)]
        self.visitor = self.route("visitor")
        self.visiting = rig.entries.pop()
        self.visiting["snapshot"] = {"file": "visitor.pgm"}
        self.reloads = self.replugs = 0

    def route(self, name):
        white = nodes.Mode("GREY", WIDTH, HEIGHT, [bytes([255]) * (WIDTH * HEIGHT)])
        camera = self.rig.camera(white, frames_left=0, fps=200, controls=nodes.WEBCAM)
        source = {"device": camera.path, "timeout": "never", "controls": {"brightness": 1}}
        return camera, self.rig.route(name, source, "GREY", chain(100))

    def await_level(self, devices, level):
        camera, loopback = devices

        def shown():
            loopback.record(1)
            camera.state.frames_left = 1
            return (np.frombuffer(loopback.recorded()[0].data, np.uint8) == level).all()

        self.rig.wait(shown, f"the level {level} on {loopback.path.name}")

    def reload_round(self):
        """A camera comes, values and the chain change, a file is refused, and the camera goes."""
        rig, entry = self.rig, self.rig.entries[0]
        inverted = len(entry["chain"]) == 2
        rig.entries.append(self.visiting)
        for level in range(101, 99 + RELOADS_A_ROUND):
            entry["chain"] = chain(level, inverted)
            entry["source"]["controls"]["brightness"] = level - 100
            rig.reload()
        self.await_level(self.tuned, 255 - level if inverted else level)
        self.await_level(self.visitor, 100)

        rig.reload(rig.text().replace("brightness", "brightnes"))
        rig.entries.pop()
        rig.reload()
        self.await_closed(*self.visitor)
        self.reloads += RELOADS_A_ROUND

    def await_closed(self, *devices):
        for device in devices:
            self.rig.wait(lambda: device.node.opens == device.node.closes, "a device to be closed")

    def replug_round(self):
        cameras = [camera for camera, _ in self.replugged]
        for camera in cameras:
            camera.unplug()
        self.await_closed(*cameras)
        for camera in cameras:
            camera.plug()
        # That brings the next try forward.
        self.rig.hang_up()
        for devices in self.replugged:
            self.await_level(devices, 100)
        self.replugs += len(cameras)

    def usage(self):
        """The least of a few looks, since a thread that has ended takes a moment to go."""
        looks = []
        for _ in range(5):
            self.rig.hang_up()
            status = pathlib.Path(f"/proc/{self.rig.process.pid}/status").read_text()
            memory = int(re.search(r"VmRSS:\s*(\d+) kB", status)[1]) * 1024
            looks.append((self.rig.descriptors(), self.rig.threads(), memory))
        return Usage(*map(min, zip(*looks)), gpu_bytes())

    def run(self, reloads, replugs):
        """What is in use once warm, after the reloads, and after the replugs."""
        for devices in self.replugged:
            self.await_level(devices, 100)
        for _ in range(6):
            self.reload_round()
            self.replug_round()
        self.reloads = self.replugs = 0

        usages = [self.usage()]
        while self.reloads < reloads:
            self.reload_round()
        usages.append(self.usage())
        while self.replugs < replugs:
            self.replug_round()
        return [*usages, self.usage()]


@pytest.fixture(scope="module")
def usages(build, tmp_path_factory):
    with Rig(build, tmp_path_factory.mktemp("endurance")) as rig:
        endurance = Endurance(rig)
        rig.start()
        found = endurance.run(100, 20) if is_sanitized(build) else endurance.run(1000, 200)
        for _, loopback in [endurance.tuned, *endurance.replugged]:
            assert loopback.node.opens == 1
        assert endurance.tuned[0].state.streams == 1
    print(*found, sep="\n")
    return found


def test_descriptors_and_threads_stay_flat(usages):
    assert len({(usage.descriptors, usage.threads) for usage in usages}) == 1, usages


def test_memory_stays_flat(build, usages):
    if is_sanitized(build):
        pytest.skip("a sanitizer holds on to freed memory, and looks for leaks itself")
    # A frame that leaked with each camera, chain or replug would make over 7 MiB.
    assert max(usage.memory for usage in usages) - usages[0].memory < 4 * MIB, usages


def test_gpu_memory_stays_flat(usages):
    if not usages[0].gpu_memory:
        pytest.skip("needs CAMCHAIN_BACKEND=cuda, and an nvidia-smi that tells the memory in use")
    assert max(usage.gpu_memory for usage in usages) - usages[0].gpu_memory <= 4 * MIB, usages
