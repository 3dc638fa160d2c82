"""The released configs pass `check`, and `process` gives the bytes that the release gave."""

import hashlib
import json

import numpy as np
import pytest

from tree import ROOT

RELEASED = ROOT / "tests/compat/released"
CONFIGS = sorted(str(path.relative_to(RELEASED)) for path in RELEASED.rglob("*.conf"))
# A config, its camera, the input, the back end, and what the released build made of them.
RECORDED = [
    line.split()
    for line in (ROOT / "tests/compat/recorded.txt").read_text().splitlines()
    if not line.startswith("#")
]

FRAMES = 3
# For each format, the pixels and bytes of the unit that repeats along a row, and each byte's bits.
UNITS = {
    "GREY": (1, [0xFF]),
    "RGGB": (2, [0xFF] * 2),
    "BGR3": (1, [0xFF] * 3),
    "YUYV": (2, [0xFF] * 4),
    "Y16": (1, [0xFF] * 2),
    "RG10": (2, [0xFF, 0x03] * 2),
}
RESULT_KEYS = """camera sequence time points points_total points_cut blobs blobs_total blobs_cut
    values""".split()
BLOB_KEYS = "x y width height area cx cy".split()


def random_bytes(seed, *shape):
    """The same with any version of Python or NumPy."""
    data = hashlib.shake_128(seed.encode()).digest(int(np.prod(shape)))
    return np.frombuffer(data, np.uint8).reshape(shape)


def frames(format, width, height):
    """Squares of random colours that move to the right, with a little noise."""
    pixels, bits = UNITS[format]
    side, columns = 24, width // pixels
    colours = random_bytes("colours", height // side + 1, width // side + 1, len(bits))
    picture = colours.repeat(side, 0).repeat(side // pixels, 1)[:height, :columns]
    moving = np.stack([np.roll(picture, 5 * n, axis=1) for n in range(FRAMES)])
    return (moving ^ (random_bytes("noise", *moving.shape) & 7)) & np.uint8(bits)


def released_keys(line):
    """A later version may add others."""
    results = {key: value for key, value in json.loads(line).items() if key in RESULT_KEYS}
    if "blobs" in results:
        results["blobs"] = [[blob[key] for key in BLOB_KEYS] for blob in results["blobs"]]
    return results


def without_clock(output):
    """The door camera's frames, without the rows that hold its time stamp."""
    door = np.frombuffer(output, np.uint8).reshape(FRAMES, 720, 1280, 3)
    return np.delete(door, slice(10, 56), axis=1).tobytes()


@pytest.mark.parametrize("config", CONFIGS)
def test_check_passes(camchain, released, config):
    result = camchain("check", "-c", released / config)
    assert result.returncode == 0 and b": ok, " in result.stdout, result.stderr.decode()


@pytest.mark.parametrize(
    "config, camera, format, size, backend, recorded",
    RECORDED,
    ids=[f"{config}:{camera}" for config, camera, *_ in RECORDED],
)
def test_process_gives_the_same(
    camchain, released, environment, config, camera, format, size, backend, recorded
):
    other, results = released / "other.pgm", released / "results"
    other.write_bytes(b"P5 64 48 255\n" + frames("GREY", 64, 48)[0].tobytes())
    has_other = camera in ("plugged", "fused") or "two-cameras" in config
    done = camchain(
        *("process", "-c", released / config, "--camera", camera, "--backend", backend),
        *("--format", format, "--size", size, "--results", results),
        *(("--with", other) if has_other else ()),
        *("-", "-"),
        input=frames(format, *map(int, size.split("x"))).tobytes(),
        env=environment(backend),
    )
    assert done.returncode == 0, done.stderr.decode()
    output = without_clock(done.stdout) if camera == "door" else done.stdout
    assert np.frombuffer(output, np.uint8)[::7].std() > 10, "a flat picture proves nothing"

    found = [released_keys(line) for line in results.read_text().splitlines()]
    digest = hashlib.sha256(output + json.dumps(found, sort_keys=True).encode()).hexdigest()
    assert digest[:16] == recorded
