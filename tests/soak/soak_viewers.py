"""Visits to a camera. Each judges all that it gets, and returns counts of what it has seen."""

import contextlib
import copy
import functools
import json
import socket
import struct
import time
from collections import Counter

import numpy as np

from server_client import Connection, Part
from soak_clip import is_filler

PARTS = 12
STALLED_FRAMES = 600
# Far less than the server's patience.
LONGEST_STALL = 8


class Visit:
    def __init__(self, address, cam, view):
        self.address, self.cam, self.view = address, cam, view
        self.judge = self.new_judge()
        self.counts = Counter()
        self.sequence = 0

    def new_judge(self):
        return self.cam.new_judge()

    @contextlib.contextmanager
    def get(self, route, query="", **options):
        with contextlib.closing(Connection(self.address, **options)) as connection:
            path = f"/cameras/{self.cam.name}/{route}?view={self.view}{query}"
            yield connection.send("GET", path)

    def check(self, sequence, find, what):
        what = f"{self.cam.name}: {what} {sequence} of the view {self.view}"
        assert self.judge.identify(find) is not None, f"{what} is torn"
        assert sequence >= self.sequence, f"{what} came after {self.sequence}"
        self.sequence = sequence

    def check_part(self, part):
        picture = part.picture
        if is_filler(picture):
            self.counts["fillers seen by viewers"] += 1
        else:
            find = functools.partial(self.cam.clip.find_jpeg, picture, self.view)
            self.check(part.sequence, find, "picture")
            self.counts["pictures seen by viewers"] += 1
        return part

    def stream(self, query=""):
        with self.get("stream.mjpg", query) as viewer:
            assert viewer.begin().status == 200
            for _ in range(PARTS):
                self.check_part(viewer.part())
        return self.counts + Counter(["streams"])

    def slow_stream(self):
        return self.stream("&fps=50")

    def snapshot(self):
        with self.get("snapshot.jpg") as viewer:
            if viewer.answer().status != 200:
                viewer.refused(503, "no signal")
                return Counter()
        self.check_part(Part(viewer.headers, viewer.body))
        return self.counts + Counter(["snapshots"])

    def events(self):
        with self.get("results") as viewer:
            assert viewer.begin().status == 200
            for _ in range(PARTS):
                line = json.loads(viewer.file.readline().removeprefix(b"data: "))
                assert viewer.file.readline() == b"\n"
                find = functools.partial(self.cam.clip.find_row, line["points"])
                self.check(line["sequence"], find, "event")
        return Counter({"event streams": 1, "events seen by viewers": PARTS})

    def pause(self):
        """Returns how many frames have gone by."""
        before, deadline = self.cam.frames, time.monotonic() + LONGEST_STALL
        while self.cam.frames < before + STALLED_FRAMES and time.monotonic() < deadline:
            time.sleep(0.02)
        return self.cam.frames - before

    def stall(self):
        """It counts if the server had to stop sending, which leaves one long gap."""
        with self.get("stream.mjpg", window=2048) as viewer:
            assert viewer.begin().status == 200
            part, gap = self.check_part(viewer.part()), 0
            passed, woken = self.pause(), time.time()
            while part.time < woken:
                earlier, part = part, self.check_part(viewer.part())
                gap = max(gap, part.sequence - earlier.sequence)
        return self.counts + Counter({"stalls": int(gap > passed / 2)})

    def vanish(self):
        """Stalls, and ends with a reset."""
        with self.get("stream.mjpg", window=2048) as viewer:
            assert viewer.begin().status == 200
            self.pause()
            viewer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return Counter(["resets"])

    def leave_at_once(self):
        with self.get("snapshot.jpg"):
            return Counter(["abandoned requests"])


class WallVisit(Visit):
    """Judges the cells that the wall has from its feeder and its partner."""

    def __init__(self, address, wall):
        super().__init__(address, wall, "result")

    def new_judge(self):
        return {cam: copy.copy(judge) for cam, judge in self.cam.judges.items()}

    def check_part(self, part):
        cells = np.vsplit(part.picture, self.cam.n_cells)
        for (cam, judge), cell in zip(self.judge.items(), cells):
            if not is_filler(cell):
                find = functools.partial(cam.clip.find_jpeg, cell, "result")
                assert judge.identify(find) is not None, f"the wall's {cam.name} is torn"
                self.counts["cells seen by viewers"] += 1
        return part
