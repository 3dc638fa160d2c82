"""A camera that gives a frame when told to, and whose results tell what was done to them."""

from typing import NamedTuple

import numpy as np

from nodes import Mode

WIDTH, HEIGHT, CLIP_FRAMES = 256, 16, 200


class Result(NamedTuple):
    level: int  # of the threshold
    inverted: bool = False


def chain(level, inverted=False):
    """There are just these two structures, since a GPU compiles each."""
    return ({"op": "threshold", "value": level}, {"op": "invert"})[: 1 + inverted]


def ramps():
    """Rows run from 0 to 255, but the first row of frame N has N + 1 white pixels on black."""
    clip = np.tile(np.arange(WIDTH, dtype=np.uint8), (CLIP_FRAMES, HEIGHT, 1))
    clip[:, 0] = 255 * np.tri(CLIP_FRAMES, WIDTH, dtype=np.uint8)
    return Mode("GREY", WIDTH, HEIGHT, list(clip))


def decode(written):
    """The number of the frame that a result was made from, and how."""
    assert written[:3] == ("GREY", WIDTH, HEIGHT)
    rows = np.frombuffer(written.data, np.uint8).reshape(HEIGHT, WIDTH)
    inverted = rows[0, 0] == 0
    white = (~rows if inverted else rows) == 255
    level = WIDTH - 1 - int(white[-1].sum())
    assert (white[1:] == (np.arange(WIDTH) > level)).all(), "the frame is a mixture"
    return int(white[0].sum()) - 1, Result(level, bool(inverted))


class Channel:
    def __init__(self, rig, name, level=100, controls=None, **loopback):
        self.rig = rig
        self.camera = rig.camera(ramps(), frames_left=0, fps=200, controls=controls)
        source = {"device": self.camera.path, "width": WIDTH, "height": HEIGHT, "timeout": "never"}
        self.loopback = rig.route(name, source, "GREY", chain(level), **loopback)
        self.entry = rig.entries[-1]
        self.steps = 0

    def tune(self, level, inverted=False):
        self.entry["chain"] = chain(level, inverted)

    def step(self):
        """Lets one frame through, which must be the next to come out."""
        self.loopback.record(1)
        self.camera.state.frames_left = 1
        number, result = decode(*self.loopback.recorded())
        assert number == self.steps % CLIP_FRAMES
        self.steps += 1
        return result

    def step_until(self, wanted, meanwhile):
        def arrived():
            result = self.step()
            assert result in (wanted, meanwhile)
            return result == wanted

        self.rig.wait(arrived, f"{wanted} on {self.loopback.path.name}")

    def await_stream(self, count):
        """Waits until the camera streams, for the `count`th time."""
        state = self.camera.state
        self.rig.wait(lambda: state.streams >= count and state.streaming, f"stream {count}")
        assert state.streams == count

    def assert_undisturbed(self):
        assert self.camera.state.streams == 1
        assert (self.loopback.node.opens, self.loopback.node.closes) == (1, 0)
        assert self.loopback.state.writes == self.steps
