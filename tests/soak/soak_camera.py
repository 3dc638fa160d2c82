"""A fake camera with its chain, and a loopback device whose every frame is judged."""

import contextlib
import fcntl
import functools
import math
import os
import struct

import cv2

import jpegs
import nodes
from soak_clip import LENGTH, Clip, Judge, Recipe, enlarge

PIPE_SIZE = 1 << 20


def jpeg_frames(pictures):
    """A damaged frame of another scene follows each of the first few."""
    height, width = pictures[0].shape[:2]
    damaged = [data for data, _ in jpegs.damages(jpegs.encode(jpegs.scene(width, height))).values()]
    for picture in pictures:
        yield jpegs.encode(picture, cv2.IMWRITE_JPEG_QUALITY, 100)
        if damaged:
            yield damaged.pop()


class Output:
    """A camera's entry and its loopback device. A subclass has judge_frame() and `is_current`."""

    def __init__(self, site, name, source, format, shape):
        height, width = shape[:2]
        self.name, self.shape = name, shape
        self.loopback = site.loopback()
        self.entry = {
            "name": name,
            "source": source,
            "loopback": {"device": self.loopback.path, "format": format},
            "stream": {"quality": 100},
        }
        self.header = struct.pack("=4s3I", format.encode(), width, height, math.prod(shape))
        self.record_size = len(self.header) + math.prod(shape)
        self.pipe = self.open_record()
        self.unjudged = b""
        self.frames, self.faults = 0, []

    def open_record(self):
        """As a FIFO, it takes no room, and it holds the daemon back where the judge is slow."""
        os.mkfifo(self.loopback.beside("record"))
        pipe = os.open(self.loopback.beside("record"), os.O_RDWR | os.O_NONBLOCK)
        with contextlib.suppress(PermissionError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        self.loopback.record(2**31 - 1)
        return pipe

    def close(self):
        os.close(self.pipe)

    def judge_record(self, record):
        fault = "has another format"
        if record.startswith(self.header):
            fault = self.judge_frame(record[len(self.header) :])
        if fault:
            self.faults.append(f"{self.name}: frame {self.frames} on the loopback {fault}")
        self.frames += 1

    def drain(self):
        with contextlib.suppress(BlockingIOError):
            self.unjudged += os.read(self.pipe, PIPE_SIZE)
        whole = len(self.unjudged) - len(self.unjudged) % self.record_size
        for start in range(0, whole, self.record_size):
            self.judge_record(self.unjudged[start : start + self.record_size])
        self.unjudged = self.unjudged[whole:]


class Player(Output):
    """Its source shows a clip, and its chain follows recipes."""

    def __init__(self, site, name, source, clip, skips, last_steps=()):
        shape = enlarge(clip.source[0]).shape
        super().__init__(site, name, source, "BGR3" if shape[2] == 3 else "GREY", shape)
        self.clip, self.skips, self.last_steps = clip, skips, last_steps
        self.recipes = []
        self.ask_for(Recipe())
        self.judge = Judge(self.recipes)
        self.number = None

    @property
    def recipe(self):
        return self.recipes[-1]

    @property
    def is_current(self):
        return self.judge.recipe == self.recipe

    def ask_for(self, recipe):
        """Call it before the daemon is told."""
        self.recipes.append(recipe)
        self.entry["chain"] = recipe.chain() + self.last_steps

    def new_judge(self):
        """For an output that starts now."""
        return Judge(self.recipes, self.judge.position)

    def judge_frame(self, data):
        """Returns what is wrong with it, or None."""
        earlier = self.number
        self.number = self.judge.identify(functools.partial(self.clip.find_bytes, data))
        if self.number is None:
            return "is torn"
        if self.skips or earlier is None or 0 < (self.number - earlier) % LENGTH < LENGTH - 4:
            return None
        return f"is the clip's {self.number}, after its {earlier}"


class SoakCamera(Player):
    def __init__(self, site, name, format, fps, width=64, height=48, stride=0, finds=False):
        self.is_jpeg = format == "MJPG"
        clip = Clip(len(site.devices), width, height, 3 if format == "BGR3" else 1)
        pictures = enlarge(clip.source)
        frames = list(jpeg_frames(pictures) if self.is_jpeg else pictures)
        mode = nodes.Mode(format, width, height, frames, stride)
        self.camera = site.camera(mode, fps=fps, controls=nodes.WEBCAM)
        source = {"device": self.camera.path, "format": format, "timeout": "never"}
        last_steps = ({"op": "select", "low": 0, "max_count": width},) if finds else ()
        # A decoder's thread can pass over more frames than the camera has buffers.
        super().__init__(site, name, source, clip, self.is_jpeg, last_steps)
