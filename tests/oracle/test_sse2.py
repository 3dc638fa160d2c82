"""The row loops for x86 processors without AVX2 give the bytes that the others do."""

import os
import pathlib

import pytest

from oracle import cases
from oracle.case import Case, step
from oracle.geometry_cases import lens

NO_AVX2 = "CAMCHAIN_NO_AVX2"
GROUPS = {
    "steps": [case for group in cases.STEPS.values() for case in group[2:3] or group[:1]],
    "formats": [max(group, key=lambda case: case.pixels) for group in cases.FORMAT_PAIRS.values()],
    "develop": [group[0] for group in cases.DEVELOP.values()],
    "random": [group[0] for group in cases.RANDOM.values()],
    "every-hue": cases.EXHAUSTIVE["hsv-wrapped"],
    # The oracle allows these a margin, and AVX2 has loops of its own for them.
    "every-colour": [*cases.EXHAUSTIVE["encode"], *cases.EXHAUSTIVE["decode-bt709-full"]],
    "blends": [
        Case(chain, format, width, 37, padding=width % 3)
        for format in ("GREY", "BGR3", "YUYV")
        for width in (10, 64, 150)
        for chain in (
            [lens(width, 37)],
            *([step("resize", width=to, height=29)] for to in (8, 34, 78, 202)),
        )
    ],
}

pytestmark = pytest.mark.skipif(
    "avx2" not in pathlib.Path("/proc/cpuinfo").read_text().split(),
    reason="this processor has no AVX2, so the other tests run its only row loops",
)


@pytest.fixture
def process(camchain, tmp_path):
    """Returns a case's output, and makes sure of the instruction set that made it."""
    config, frames = tmp_path / "case.conf", tmp_path / "case.raw"

    def run(case, instruction_set):
        # Only `auto` says what it runs on, so the GPU is hidden from it.
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "", NO_AVX2: "1"}
        if instruction_set == "AVX2":
            del environment[NO_AVX2]

        case.write_input(frames, case.frames())
        case.write_config(config, frames)
        options = case.process_options()
        result = camchain("process", "-c", config, *options, frames, "-", env=environment)
        assert result.returncode == 0, f"{result.stderr.decode()} in {case}"
        assert f"cpu back end: {instruction_set}" in result.stderr.decode()
        return result.stdout

    yield run
    frames.unlink()


@pytest.mark.parametrize("group", GROUPS.values(), ids=GROUPS.keys())
def test_sse2_gives_the_bytes_of_avx2(process, group):
    for case in group:
        same = process(case, "SSE2") == process(case, "AVX2")
        assert same, str(case)
