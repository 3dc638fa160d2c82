"""The loopback sink, against each generation of the module."""

import errno

from daemon_pictures import FORMATS, assert_shows, difference, letterboxed, mode, pack, photo
from daemon_rig import INVERT

GENERATIONS = (12, 13, 15)


def source(rig, picture=None):
    """With its size, so that a filler ahead of the first frame sets the same format."""
    played = mode("BGR3", photo() if picture is None else picture)
    return {"device": rig.camera(played).path, "width": played.width, "height": played.height}


def test_every_format(rig):
    # With pixels in blocks of four, every way of subsampling chroma gives the same values.
    picture = photo(width=81, height=61).repeat(2, axis=0).repeat(2, axis=1)
    loopbacks = {name: rig.route(name, source(rig, picture), name) for name in FORMATS}
    default = rig.loopback()
    rig.add("default", source(rig, picture), loopback={"device": default.path})
    odd = rig.route("odd", source(rig, photo(width=451, height=301)), "BGR3")
    rig.start()

    for format, loopback in [*loopbacks.items(), ("YUYV", default)]:
        (written,) = loopback.read()
        assert written[:3] == (format, 162, 122)
        tolerance = 0 if format in ("GREY", "BGR3", "RGB3") else 1
        assert difference(written.data, pack(picture, format)) <= tolerance, format
    assert (default.state.fps_numerator, default.state.fps_denominator) == (30, 1)
    assert_shows(odd, photo(width=451, height=301))


def test_every_generation_takes_a_producer_again(rig):
    loopbacks = [
        rig.route(f"v{n}-{only}", source(rig), "BGR3", generation=n, exclusive_caps=only)
        for n in GENERATIONS
        for only in (True, False)
    ]

    for end in rig.stop, rig.kill, rig.stop:
        rig.start()
        for loopback in loopbacks:
            assert_shows(loopback, photo())
        end()
        assert not rig.lines("keep trying")
        hinted = sorted(line.split(":")[0] for line in rig.lines("exclusive_caps=1"))
        assert hinted == [f"v{n}-False" for n in GENERATIONS]
    assert [loopback.node.opens for loopback in loopbacks] == [3] * len(loopbacks)


def test_a_format_that_readers_pin_is_served_until_they_leave(rig):
    loopbacks = {n: rig.route(f"v{n}", source(rig), "BGR3", generation=n) for n in GENERATIONS}
    for loopback in loopbacks.values():
        loopback.pin("RGB3", 640, 360)
    alike = rig.route("alike", source(rig), "BGR3")
    alike.pin("BGR3", 160, 120)
    rig.start()

    assert_shows(alike, photo())
    for n, loopback in loopbacks.items():
        warning = rig.said("is pinned to RGB3 640x360, so the picture is scaled", f"v{n}")
        assert warning.endswith("once the programs that have it open close it")
        assert_shows(loopback, letterboxed(photo(), 640, 360), 1)
        loopback.state.reader = False
    for n, loopback in loopbacks.items():
        rig.said(f"{loopback.path} now gets BGR3 160x120", f"v{n}")
        assert_shows(loopback, photo())
        assert len(rig.lines("is pinned", f"v{n}")) == 1
    assert not rig.lines("pinned", "alike") + rig.lines("keep trying")


def test_a_pinned_device_that_announces_only_capture_is_waited_for(rig):
    loopback = rig.route("front", source(rig), "BGR3", generation=12, output_withdrawn=True)
    loopback.pin("YUYV", 640, 480)
    rig.start()

    rig.said("is pinned to YUYV 640x480 and does not take BGR3 160x120", "front")
    rig.wait(lambda: loopback.node.opens >= 3, "two more tries")
    assert loopback.state.writes == loopback.state.fillers == 0
    loopback.state.reader = False
    assert_shows(loopback, photo())
    rig.said(f"now writing to {loopback.path}", "front")
    assert len(rig.lines("is pinned")) == 1


def test_what_holds_a_device_to_another_format_is_named(rig):
    kept = {n: rig.route(f"kept{n}", source(rig), "BGR3", generation=n) for n in (12, 15)}
    for loopback in kept.values():
        loopback.keep("RGB3", 320, 120)
    narrow = rig.route("narrow", source(rig), "BGR3", max_width=32)
    rig.route("replaced", source(rig), "NV21", generation=12)
    rig.route("unknown", source(rig), "NV21")
    for n in GENERATIONS:
        rig.route(f"words{n}", source(rig), "Y10", generation=n)
    rig.route("fast", {"pattern": "bars", "width": 8, "height": 8, "fps": 1100}, "GREY")
    rig.start()

    rig.said("does not take the frame rate", "fast")
    rig.said("it gets BGR3 160x120 once its keep_format control is off", "kept12")
    assert_shows(kept[12], letterboxed(photo(), 320, 120))
    rig.said("turn its keep_format control off", "kept15")
    rig.said("it gets BGR3 160x120 only within v4l2loopback's max_width", "narrow")
    assert_shows(narrow, letterboxed(photo(), 32, 120), 1)
    rig.said("it gets NV21 160x120 only from a v4l2loopback that has this format", "replaced")
    rig.said("does not take NV21 in this version of v4l2loopback", "unknown")
    for n in GENERATIONS:
        rig.said("does not take Y10 in this version of v4l2loopback", f"words{n}")

    kept[15].state.keep_format = False
    assert_shows(kept[15], photo())
    assert len(rig.lines("frame rate")) == 1


def test_devices_that_cannot_be_written_to_yet(rig):
    names = ("absent", "forbidden", "crowded", "taken", "shared", "failing")
    loopbacks = {name: rig.route(name, source(rig), "BGR3") for name in names}
    loopbacks["absent"].unplug()
    loopbacks["forbidden"].fail("open", errno.EACCES)
    loopbacks["crowded"].fail("open", errno.EBUSY)
    loopbacks["shared"].state.exclusive_caps = False
    loopbacks["taken"].state.other_producer = loopbacks["shared"].state.other_producer = True
    loopbacks["failing"].fail("QBUF", errno.EIO, skip=2)
    rig.add("camera", source(rig), loopback={"device": source(rig)["device"]})
    (rig.folder / "plain").write_text("precious")
    rig.add("plain", source(rig), loopback={"device": rig.folder / "plain"})
    spoilt = rig.route("spoilt", source(rig), "BGR3", generation=12, output_withdrawn=True)
    rig.start()

    rig.said("modprobe v4l2loopback", "absent")
    rig.said("must be in the device's group", "forbidden")
    rig.said("max_openers", "crowded")
    rig.said("pinned by another producer", "taken")
    rig.said("pinned by another producer", "shared")
    rig.said("Input/output error", "failing")
    rig.said("is not a loopback device: its driver is fake camera", "camera")
    rig.said("is not a V4L2 device", "plain")
    assert_shows(spoilt, photo())
    rig.wait(lambda: loopbacks["failing"].node.opens >= 3, "two more tries")

    loopbacks["absent"].plug()
    for loopback in loopbacks.values():
        loopback.state.other_producer = False
        loopback.mend()
    for name, loopback in loopbacks.items():
        assert_shows(loopback, photo())
        assert len(rig.lines("keep trying", name)) == 1
    assert (rig.folder / "plain").read_text() == "precious"


def test_a_second_camera_is_kept_off_a_device_that_would_take_it(rig):
    loopback = rig.route("first", source(rig), "BGR3", generation=12)
    link = loopback.path.with_name("link")
    rig.add("second", source(rig), INVERT, loopback={"device": link, "format": "BGR3"})
    rig.start()
    assert_shows(loopback, photo())

    link.symlink_to(loopback.path.name)
    rig.said(f"another camchain camera is writing to {link}", "second")
    assert {written.data for written in loopback.read(6)} == {photo().tobytes()}
