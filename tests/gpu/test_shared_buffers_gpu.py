"""Pictures of different sizes that share memory give the bytes of the CPU back end."""

from gpu.comparison import assert_no_problems, compare
from oracle.case import Case, step

RESIZES = [step("resize", width=700 - 3 * n, height=400 + 5 * n) for n in range(64)]
# The halved picture is stored, band by band, where the first pass stores its own.
HALVED = [step("gray"), step("gaussian", size=15), step("dilate", size=8), step("erode", size=8)]
HALVED += [step("resize", width=960, height=540), step("flip", axis="vertical")]
CASES = [
    Case(RESIZES, "BGR3", 640, 480, "shapes", "BGR3", n_frames=2),
    Case(HALVED, "BGR3", 1920, 1080, "noise", "GREY", n_frames=2),
]


def test_shared_buffers(gpu, build, tmp_path):
    assert_no_problems(compare(build, tmp_path, CASES))
