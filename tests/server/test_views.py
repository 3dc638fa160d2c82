"""The pixels that viewers get, against OpenCV."""

import cv2
import numpy as np
import pytest

from daemon_pictures import difference, grey, mode, pack, photo, unpack
from nodes import Mode
from server_client import decode

BEST = {"quality": 100}
# What the DCT costs at that quality.
ROUNDING = 2
CHAIN = ({"op": "invert"}, {"op": "gray"}, {"op": "threshold", "value": 100})


def add(site, name, camera_mode, chain=(), **stream):
    source = {"device": site.camera(camera_mode).path}
    site.add(name, source, chain, stream={**BEST, **stream})


def through_opencv(picture):
    """The same loss of chroma as an even-sized stream has."""
    return decode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes())


def assert_close(actual, expected, worst=6, mean=1.0):
    assert difference(actual, expected) <= worst
    assert cv2.absdiff(actual, expected).mean() <= mean


@pytest.mark.parametrize("size", [(160, 120), (161, 119), (162, 17), (1, 1)], ids=str)
def test_each_view_shows_its_stage(site, size):
    picture = photo("astronaut", *size)
    add(site, "front", mode("BGR3", picture), CHAIN)
    site.serve()

    lossy = through_opencv if size[0] % 2 == size[1] % 2 == 0 else np.copy
    mask = cv2.threshold(grey(~picture), 100, 255, cv2.THRESH_BINARY)[1]
    assert_close(site.picture("source"), lossy(picture))
    assert_close(site.picture(0), lossy(~picture))
    assert difference(site.picture(1), grey(~picture)) <= ROUNDING
    assert difference(site.picture(2), mask) <= ROUNDING
    assert site.jpeg("result") == site.jpeg(2) == site.watch().part().data


def test_every_format_reaches_viewers_in_full_range(site):
    formats = ["RGB3", "YUYV", "UYVY", "NV12", "YU12"]
    # Soft enough that OpenCV clips no colour on its way through BGR, which a view does not take.
    soft = cv2.convertScaleAbs(photo(), alpha=0.75, beta=32)
    for format in [*formats, "GREY"]:
        add(site, format, mode(format, soft))
    add(site, "ends", Mode("YUYV", 16, 16, [b"\x10\x80" * 128 + b"\xeb\x80" * 128]))
    site.serve()

    for format in formats:
        expected = through_opencv(unpack(format, 160, 120, pack(soft, format)))
        assert_close(site.picture(camera=format), expected)
    assert difference(site.picture(camera="GREY"), grey(soft)) <= ROUNDING
    ends = site.picture(camera="ends")
    assert (ends[:8].max(), ends[8:].min()) == (0, 255)


def test_a_stream_is_shrunk_to_fit(site):
    boxes = {
        "half": ({"width": 80}, (80, 60)),
        "uneven": ({"height": 45}, (60, 45)),
        "both": ({"width": 100, "height": 100}, (100, 75)),
        "larger": ({"width": 1000}, (160, 120)),
    }
    for name, (box, _) in boxes.items():
        add(site, name, mode("GREY", photo()), **box)
    add(site, "colour", mode("BGR3", photo()), width=120)
    add(site, "odd", mode("BGR3", photo("astronaut", 161, 119)), width=100)
    site.serve()

    def shrunk(picture, size):
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)

    for name, (_, size) in boxes.items():
        assert difference(site.picture(camera=name), shrunk(grey(photo()), size)) <= ROUNDING + 1
    odd = shrunk(photo("astronaut", 161, 119), (100, 74))
    assert_close(site.picture(camera="odd"), through_opencv(odd))
    assert_close(site.picture(camera="colour"), through_opencv(shrunk(photo(), (120, 90))))


def test_quality_is_libjpegs(site):
    for quality in (1, 30, 80):
        add(site, f"q{quality}", mode("GREY", photo()), quality=quality)
    del site.entries[-1]["stream"]
    site.serve()

    def table(jpeg):
        return jpeg.partition(b"\xff\xdb")[2][:67]

    for quality in (1, 30, 80):
        expected = cv2.imencode(".jpg", grey(photo()), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        assert table(site.jpeg(camera=f"q{quality}")) == table(expected.tobytes())


def test_noise_at_the_best_quality_fits(site):
    noise = np.random.default_rng(1).integers(0, 2, (255, 255, 3), np.uint8) * 255
    add(site, "front", mode("BGR3", noise))
    assert_close(site.serve().picture(), noise)


@pytest.mark.parametrize("chain", [(), CHAIN], ids=["empty", "steps"])
@pytest.mark.parametrize("format", ["YUYV", "BGR3"])
def test_viewers_leave_the_loopback_as_it_is(site, format, chain):
    camera = site.camera(mode("YUYV", photo()))
    loopback = site.route("front", {"device": camera.path}, format, chain)
    del site.settings["http"]
    site.start()
    unwatched = loopback.read()[0]

    site.settings["http"] = site.http
    site.reload()
    for view in ["result", "source", *range(len(chain))]:
        site.watch(f"view={view}").part()
        assert loopback.read()[0] == unwatched
    assert camera.state.streams == 1
