"""MJPG in `process` and `check`."""

import cv2
import numpy as np
import pytest

import jpegs
from jpegs import decode, encode, scene

GOOD = encode(scene())
BYTES = 160 * 120 * 3


@pytest.fixture
def play(process):
    """Pipes frames through `process`."""

    def run(data, *flags, **options):
        return process("--format", "MJPG", *flags, "-", "-", input=data, **options)

    return run


def assert_like(raw, jpeg):
    """libjpeg interpolates chroma, and the chain repeats it."""
    expected = decode(jpeg).astype(int)
    error = abs(np.frombuffer(raw, np.uint8).reshape(expected.shape) - expected)
    assert error.max() <= 10 and error.mean() < 1.6


SAMPLINGS = {
    "4:2:2": (0x21, 0x11, 0x11),
    "4:2:2 in tall blocks": (0x22, 0x12, 0x12),
    "4:2:0": (0x22, 0x11, 0x11),
    "4:4:4": (0x11, 0x11, 0x11),
    "4:4:0": (0x12, 0x11, 0x11),
    "4:1:1": (0x41, 0x11, 0x11),
}


@pytest.mark.parametrize("size", [(160, 120), (50, 34), (51, 34), (50, 33), (2, 2)], ids=str)
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_any_sampling_and_size(play, sampling, size):
    jpeg = jpegs.sampled(scene(*size), SAMPLINGS[sampling])
    assert_like(play(jpeg).stdout, jpeg)


def test_grey_stays_grey_and_exact(play):
    jpeg = encode(scene(51, 33)[..., 0])
    assert play(jpeg).stdout == decode(jpeg)[..., 0].tobytes()


def test_black_and_white_are_read_at_full_range(play):
    picture = np.repeat(np.uint8([0, 16, 235, 255]), 16 * 16 * 3).reshape(64, 16, 3)
    assert play(encode(picture)).stdout == picture.tobytes()


def test_the_sampling_and_the_tables_may_change_with_each_frame(play):
    clip = [
        encode(scene(seed=1), cv2.IMWRITE_JPEG_OPTIMIZE, 1),
        jpegs.without_tables(GOOD),
        jpegs.sampled(scene(seed=2), SAMPLINGS["4:2:2"]),
        encode(scene(seed=3)[..., 0]),
        encode(scene(seed=4), cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    ]
    raw = play(b"".join(clip), "--size", "160x120").stdout
    assert len(raw) == len(clip) * BYTES
    for index, jpeg in enumerate(clip):
        assert_like(raw[index * BYTES :][:BYTES], jpeg)


def test_frames_larger_than_a_pipe(play):
    jpeg = encode(scene(640, 480), cv2.IMWRITE_JPEG_QUALITY, 100)
    assert len(jpeg) > 2 * 65536
    assert play(jpeg * 3).stdout == play(jpeg).stdout * 3


@pytest.mark.parametrize("name", jpegs.FRAMES)
def test_quirks_change_no_pixel(play, process, name):
    jpeg = jpegs.webcam_frame(name)
    quirks = jpegs.quirks(jpeg)
    plain = play(jpeg).stdout
    assert abs(np.frombuffer(plain, np.uint8) - decode(jpeg).ravel().astype(int)).mean() < 1.6

    assert play(b"".join(quirks.values()) + jpeg).stdout == plain * (len(quirks) + 1)
    for quirk, data in quirks.items():
        assert process("-", "-", input=data).stdout == decode(jpeg).tobytes(), quirk


@pytest.mark.parametrize("name", jpegs.FRAMES)
def test_a_bad_frame_fails_with_its_cause_and_keeps_those_before(play, process, name):
    jpeg = jpegs.webcam_frame(name)
    plain = play(jpeg).stdout
    for damage, (data, cause) in jpegs.damages(jpeg).items():
        result = play(jpeg + data, status=1)
        assert "frame 2: " in result.stderr and cause in result.stderr, damage
        assert result.stdout == plain, damage
        assert play(jpeg + data + jpeg, status=1).stdout == plain, damage
        if "size" not in cause:
            assert cause in process("-", "-", input=data, status=1).stderr, damage


@pytest.mark.parametrize(
    "data, flags, status, cause",
    [
        (b"", [], 1, "empty"),
        (jpegs.SOI, [], 1, "cut short"),
        (bytes(2000), [], 1, "does not start with FF D8"),
        (GOOD, ["--size", "320x240"], 1, "is 160x120, but the size should be 320x240"),
        (GOOD, ["--stride", "320"], 64, "--stride does not apply to MJPG"),
    ],
    ids=["empty", "only a start", "zeros", "size", "stride"],
)
def test_refusals(play, data, flags, status, cause):
    result = play(data, *flags, status=status)
    assert cause in result.stderr and not result.stdout


def test_a_missing_end_can_be_allowed_but_never_missing_pixels(play):
    tolerant = {"source": "allow_missing_eoi = true;"}
    assert play(GOOD[:-2] * 2, **tolerant).stdout == play(GOOD).stdout * 2

    progressive = encode(scene(), cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
    for cut in GOOD[:-20], GOOD[: GOOD.index(b"\xff\xd3")], progressive[:-2]:
        assert not play(cut, status=1, **tolerant).stdout


def test_mjpg_output_only_copies(play, process):
    clip = GOOD + jpegs.without_tables(GOOD)
    copy = ["--output-format", "MJPG"]
    assert play(clip, *copy).stdout == clip
    assert play(clip + jpegs.with_hole(GOOD), *copy, status=1).stdout == clip
    assert "empty chain" in play(clip, *copy, chain='{ op = "invert"; }', status=64).stderr
    assert "--format MJPG" in process(*copy, "-", "-", input=GOOD, status=64).stderr


@pytest.mark.parametrize(
    "source, sinks, status, text",
    [
        ('file = "a"; format = "mjpeg";', "", 0, "MJPG as 422P 1280x720 (assumed)"),
        ('device = "/a"; format = "MJPG"; width = 64; height = 48;', "", 0, "load 422P"),
        ('file = "a"; format = "MJPG"; width = 63; height = 48;', "", 0, "MJPG as BGR3 63x48 ->"),
        ('file = "a"; format = "MJPG"; stride = 64;', "", 78, "stride does not apply to MJPG"),
        ('pattern = "bars"; format = "MJPG";', "", 78, "a pattern cannot give"),
        ('pattern = "bars"; allow_missing_eoi = true;', "", 78, "is for the format MJPG"),
        ('pattern = "bars";', 'loopback = { device = "/b"; format = "MJPG"; };', 78, "not MJPG"),
    ],
)
def test_check(run, tmp_path, source, sinks, status, text):
    camera = f'name = "a"; source = {{ {source} }}; {sinks}'
    (tmp_path / "a.conf").write_text(f"cameras = ({{ {camera} }});")
    result = run("check", "-c", "a.conf", "--plan", status=status)
    assert text in result.stdout.decode() + result.stderr
