"""How frames get into a loopback device's buffers, and what a reader that lags finds there."""

import errno
import pathlib
import time

import cv2
import numpy as np
import pytest

import nodes
from daemon_channel import HEIGHT, WIDTH, Channel, Result, decode
from daemon_pictures import assert_shows, difference, mode, pack, photo
from daemon_rig import BACKEND, INVERT

GENERATIONS = (12, 13, 15)
PATCH = {"op": "fill", "x": 200, "y": 4, "width": 50, "height": 12, "private": True}


def channel(rig, name, method=None, **loopback):
    made = Channel(rig, name, **loopback)
    if method:
        made.entry["loopback"]["method"] = method
    return made


def numbers_in_buffers(front):
    """Of the frames that they hold, each of which must be whole."""
    buffers = [data for data in front.loopback.buffers(WIDTH * HEIGHT) if 255 in data]
    return sorted(decode(nodes.Written("GREY", WIDTH, HEIGHT, data))[0] for data in buffers)


def is_stored_directly(rig, loopback, let_through):
    """Whether the next frame is in a buffer by the time of the QUERYBUF that precedes a copy."""
    before = loopback.buffers()
    fault = loopback.node.faults[0]
    loopback.fail("QUERYBUF", 0, count=1)
    loopback.record(1)
    let_through()
    rig.wait(lambda: fault.count == 0, "the frame")
    early = loopback.buffers()
    loopback.mend()
    (written,) = loopback.recorded()
    assert not any(data.startswith(written.data) for data in before)
    return any(data.startswith(written.data) for data in early)


def steps_directly(front):
    front.steps += 1
    return is_stored_directly(front.rig, front.loopback, lambda: front.camera.capture(1))


def mappings(rig):
    return pathlib.Path(f"/proc/{rig.process.pid}/maps").read_text().count("loopback-ring")


def test_the_oldest_buffer_is_filled_also_after_a_restart_under_a_reader(rig):
    channels = [
        channel(rig, f"v{n}-{method}-{count}", method, generation=n, max_buffers=count)
        for n in GENERATIONS
        for method, count in (("auto", 4), ("direct", 3), ("direct", 1), ("write", 4))
    ]
    for _ in range(2):
        rig.start()
        for front in channels:
            state = front.loopback.state
            assert [front.step() for _ in range(5)] == [Result(100)] * 5
            assert numbers_in_buffers(front) == list(range(front.steps))[-state.max_buffers :]
            assert state.overwritten_newest == 0
            assert (state.queued == 0) == (front.entry["loopback"]["method"] == "write")
            front.loopback.start_reader()
        rig.stop()
        assert not rig.lines("warning")


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_a_reader_may_take_buffers_away(rig, method):
    front = channel(rig, "front", method, generation=12, max_buffers=8)
    rig.start()

    for count in 8, 5, 2, 1:
        front.loopback.state.used_buffers = count
        for _ in range(count + 6):
            front.step()
        assert numbers_in_buffers(front) == list(range(front.steps - count, front.steps))


def test_a_slow_chain_on_the_cpu_stays_out_of_buffers_that_are_read(rig):
    auto, direct = channel(rig, "auto"), channel(rig, "direct", "direct")
    rig.start_stand_in(backend="cpu")
    for front in auto, direct:
        front.step()
        assert steps_directly(front)
        front.loopback.start_reader()
        front.step()
        front.step()

    assert steps_directly(direct)
    assert not steps_directly(auto)


@pytest.mark.parametrize("pins, directly", [(2, True), (1, False), (0, False)])
def test_a_gpu_fills_the_buffers_that_it_can_register(rig, pins, directly):
    front = channel(rig, "front", streaming_readers=1)
    rig.start_stand_in(pins=pins)

    front.step()
    assert steps_directly(front) == directly
    assert front.step() == Result(100)
    assert len(rig.lines("the GPU cannot register the buffers")) == (pins == 1)
    rig.stop()
    rig.said("left behind: 0 allocations, 0 pins")


@pytest.mark.parametrize("format, size", [("YUYV", (1920, 1080)), ("YU12", (322, 242))])
def test_the_back_end_stores_whole_pictures(rig, format, size):
    picture = photo(width=size[0] // 2, height=size[1] // 2).repeat(2, axis=0).repeat(2, axis=1)
    pictures = [picture, picture[::-1], picture[:, ::-1], picture[::-1, ::-1]]
    camera = rig.camera(mode("BGR3", *pictures), frames_left=0, fps=200)
    source = {"device": camera.path, "width": size[0], "height": size[1], "timeout": "never"}
    loopback = rig.route("front", source, format, INVERT, streaming_readers=BACKEND == "cuda")
    rig.start()

    for index, shown in enumerate(pictures):
        if index:
            assert is_stored_directly(rig, loopback, lambda: camera.capture(1))
        else:
            loopback.record(1)
            camera.capture(1)
            loopback.recorded()
        expected = pack(~shown, format)
        assert (
            difference(loopback.buffers(len(bytes(expected)))[loopback.state.newest], expected) <= 1
        )
    assert not rig.lines("cannot register")


def test_the_buffers_follow_the_back_end_and_the_device(rig):
    front = channel(rig, "front", streaming_readers=1)
    rig.settings["backend"] = "cuda"
    rig.start_stand_in(backend=None, pins=2)
    front.step()
    assert steps_directly(front)
    mapped = mappings(rig)

    front.loopback.unplug()
    rig.said("has been removed", "front")
    assert mappings(rig) == 0
    front.loopback.plug()
    rig.wait(lambda: front.loopback.state.subscriptions, "the device to be opened")
    front.step()
    assert steps_directly(front) and mappings(rig) == mapped

    rig.settings["backend"] = "cpu"
    rig.reload()
    front.await_stream(2)
    front.step()
    rig.said("left behind: 0 allocations, 0 pins")
    assert front.loopback.node.opens == 2


@pytest.mark.parametrize("fault", ["bad-frame", "lost-frame"])
def test_a_frame_that_fails_does_not_stay_in_its_buffer(rig, fault):
    front = channel(rig, "front", max_buffers=3)
    rig.start_stand_in()
    for _ in range(3):
        front.step()

    # No filler follows, and the buffers can be read after the daemon has gone.
    state = front.loopback.state
    front.loopback.hang("QUERYBUF")
    with open(f"/proc/{rig.process.pid}/fd/{state.pool}", "rb") as pool:
        rig.switch(fault)
        front.camera.capture(1)
        rig.said("the frame has failed" if fault == "bad-frame" else "context is lost", "front")
        buffers = iter(lambda: pool.read(WIDTH * HEIGHT), b"")
        found = [decode(nodes.Written("GREY", WIDTH, HEIGHT, data))[0] for data in buffers]
    assert sorted(found) == [1, 2, 2] and state.writes == 3
    front.loopback.mend()
    if fault == "lost-frame":
        assert rig.process.wait(nodes.DEADLINE) == 1
        rig.said("left behind: 0 allocations, 0 pins")


def test_a_frame_that_outlasts_its_feeders_new_patch_does_not_stay_in_its_buffer(rig):
    feeder = Channel(rig, "feeder")
    loopback = rig.route("front", {"camera": "feeder"}, "GREY", INVERT, max_buffers=3)
    rig.start_stand_in()
    rig.wait(lambda: feeder.step() and loopback.state.writes >= 3, "frames")

    rig.switch("slow-front")
    rig.wait(lambda: feeder.step() and rig.lines("holding a frame"), "a frame to be held")
    before, writes = set(loopback.buffers()), loopback.state.writes
    feeder.entry["chain"] += (PATCH,)
    rig.reload()

    loopback.fail("QUERYBUF", 0, count=1)
    rig.switch("slow-front", False)
    rig.wait(lambda: loopback.node.faults[0].count == 0, "what comes next, which is held up")
    after = set(loopback.buffers())
    assert after <= before and len(after) < 3
    assert loopback.state.writes == writes
    loopback.mend()


def test_frames_have_their_capture_time_and_it_only_rises(rig):
    camera = rig.camera(mode("BGR3", photo()), frames_left=0, timestamps=nodes.EARLY)
    source = {"device": camera.path, "width": 160, "height": 120, "timeout": 0.5}
    loopback = rig.route("front", source, "BGR3")
    rig.start()

    loopback.read_filler()
    camera.state.frames_left = -1
    assert_shows(loopback, photo())

    def is_early():
        """A frame that the daemon has taken a second late gets the present time."""
        writes = loopback.state.writes
        began = time.monotonic()
        rig.wait(lambda: loopback.state.writes > writes + 1, "two frames")
        stamp = loopback.state.timestamp / 1e6
        return began - 1 < stamp < began - 0.5

    rig.wait(is_early, "a timestamp from before the frame was queued")
    assert loopback.state.early_timestamps == 0


def test_write_is_the_fallback(rig):
    faults = [(n, "mmap", errno.ENOMEM, 1) for n in GENERATIONS]
    faults += [(15, "REQBUFS", errno.EINVAL, 0), (12, "QUERYBUF", errno.ENOTTY, 0)]
    faults += [(n, "QBUF", errno.EINVAL, 2) for n in (12, 15)]
    loopbacks = {}
    for n, call, error, skip in faults:
        source = {"device": rig.camera(mode("BGR3", photo())).path, "width": 160, "height": 120}
        loopback = loopbacks[f"{call}{n}"] = rig.route(f"{call}{n}", source, "BGR3", generation=n)
        loopback.fail(call, error, skip=skip)
    rig.start()

    for name, loopback in loopbacks.items():
        rig.said("using write() instead", name)
        assert_shows(loopback, photo())
        assert loopback.node.opens == 2 and len(rig.lines("write()", name)) == 1


def test_the_method_changes_by_a_reload(rig):
    front = channel(rig, "front")
    rig.start()
    front.step()

    for method, opens in ("direct", 1), ("write", 2), ("auto", 3):
        front.entry["loopback"]["method"] = method
        rig.reload()
        front.step()
        queued = front.loopback.state.queued
        front.step()
        assert (front.loopback.state.queued == queued) == (method == "write")
        assert front.loopback.node.opens == opens


def test_a_snapshot_gets_a_frame_of_its_own(rig):
    front, path = channel(rig, "front", "direct"), rig.folder / "front.pgm"
    rig.start()
    front.step()
    assert steps_directly(front)

    def shows(number):
        data = path.exists() and cv2.imdecode(np.fromfile(path, np.uint8), 0).tobytes()
        return data and decode(nodes.Written("GREY", WIDTH, HEIGHT, data))[0] == number

    front.entry["snapshot"] = {"file": path, "interval": 0.01}
    rig.reload()
    rig.wait(lambda: shows(1), "the frame from before the reload")
    assert not steps_directly(front)
    rig.wait(lambda: shows(2), "the next frame")
