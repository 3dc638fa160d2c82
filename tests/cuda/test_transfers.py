"""A picture that passes between cameras stays on the GPU. tests/gpu does the same at full HD."""

import re

import pytest

from gpu import transfers
from oracle.case import Case, step
from tree import ROOT


@pytest.mark.parametrize("scene", transfers.SCENES)
def test_each_frame_crosses_once(build, tmp_path, emulator, scene):
    transfers.check(scene, build, tmp_path, (96, 40), emulator.settings())


def test_the_counter_has_every_copy_call_of_the_product():
    used = re.findall(r"X\((cuMemcpy\w*)\)", (ROOT / "cuda/driver.h").read_text())
    counter = (ROOT / "tests/cuda/copy-counter.c").read_text()
    assert used and set(used) == set(re.findall(r"^CUresult (\w+)\(", counter, re.MULTILINE))


def test_a_short_wait_does_not_sleep_and_long_ones_are_seldom_polled(emulator):
    case = Case([step("invert")], "GREY", 64, 8, "noise", "GREY", n_frames=40)
    short, long = (emulator.agree(case, order=order).calls for order in ("lazy", "eager"))

    assert short.count("cuStreamQuery") == 40
    assert long.count("cuEventSynchronize") == short.count("cuEventSynchronize") + 40
    assert long.count("cuStreamQuery") == 6
