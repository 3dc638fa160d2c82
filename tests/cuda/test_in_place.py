"""Kernels use frames in host memory where they lie, and where they must not, the frames are copied.

The emulator ends a kernel that loads from a misaligned or unmapped address."""

import errno
import itertools
import os

import pytest

import nodes
from daemon_pictures import assert_shows, mode, photo
from daemon_rig import INVERT, Rig
from emulation import INVALID_VALUE
from gpu.comparison import assert_no_problems, compare
from kernel_cases import KERNELS
from oracle.case import Case, step
from oracle.cases import MASK, SWEPT

UP, DOWN = "+ copy pinned to device", "+ copy device to pinned"
EDGES = KERNELS["edges"].sized(256, 40).but(padding=0)


def copies(run):
    return {UP, DOWN} & set(run.log)


@pytest.fixture
def forced(emulator):
    emulator.variables["CAMCHAIN_IN_PLACE"] = "both"
    return emulator


@pytest.mark.parametrize(
    "case, expected",
    [
        (EDGES, set()),
        (KERNELS["track"].sized(260, 30).but(padding=56), set()),
        (KERNELS["keep"].sized(136, 30).but(padding=8), set()),
        (KERNELS["wide"].sized(64, 48).but(padding=4), set()),
        (EDGES.but(padding=2), {UP}),
        # The last thread of a row would store past its end.
        (EDGES.sized(254, 40).but(padding=2), {DOWN}),
        # That of the last row would load from past the frame's one page.
        (MASK.sized(5, 256).but(padding=1), {UP, DOWN}),
        (MASK.sized(5, 255).but(padding=1), {DOWN}),
        (Case([step("box", size=13)], "GREY", 64, 48, "clouds", "GREY", 0), {UP}),
        (Case([step("flip", axis="horizontal")], "BGR3", 64, 48, "noise", "BGR3", 0), {UP}),
        (
            Case(
                [step("select", low=100, high=140), step("invert")],
                "GREY",
                64,
                48,
                "clouds",
                "GREY",
                0,
            ),
            {UP},
        ),
    ],
    ids="tight padded planes passes unaligned ragged page-end in-page wide sampler routine".split(),
)
def test_what_is_still_copied(forced, case, expected):
    assert copies(forced.agree(case)) == expected


def test_a_source_that_two_passes_read_is_copied(forced):
    chain = [step("invert"), step("box", size=13), step("combine", mode="xor", other="source")]
    case = Case(chain, "BGR3", 64, 48, "clouds", "BGR3", 0)
    assert sum("load BGR3" in line for line in forced.plan(case)) == 2
    assert copies(forced.agree(case)) == {UP}


def test_memory_that_the_driver_does_not_map_is_copied(forced):
    assert copies(forced.agree(EDGES, fail=("cuMemHostGetDevicePointer", INVALID_VALUE)))


def test_padding_is_not_written(forced, build, tmp_path):
    sizes = itertools.product((8, 122, 124, 248), (2, 18))
    cases = [SWEPT[name].sized(*size) for size in sizes for name in ("mask", "edges", "track")]
    cases = [case.but(padding=-case.but(padding=0).stride % 16) for case in cases]
    environment = {**os.environ, **forced.settings("orin")}
    assert_no_problems(compare(build, tmp_path, cases, env=environment))


@pytest.mark.parametrize("board", ["discrete", "nano"])
def test_other_boards_copy(emulator, board):
    run = emulator.agree(EDGES.but(n_frames=4), board=board)
    assert run.log.count(UP) == 4 and "cuMemHostGetDevicePointer" not in run.calls


def test_the_timing_runs_each_frame_once_and_its_verdict_holds(emulator):
    chain = [step("motion")]
    run = emulator.agree(Case(chain, "GREY", 64, 8, "noise", "GREY", 0, n_frames=41), board="orin")
    [verdict] = [line for line in run.messages.splitlines() if "ms with copies" in line]

    assert run.calls.count("cuLaunchKernel") == 41
    assert run.log.count(UP) == 18 + 5 * ("reads" not in verdict)
    assert run.log.count(DOWN) == 18 + 5 * ("writes" not in verdict)


def test_a_registered_capture_buffer_is_read_at_its_other_address(forced, build, tmp_path):
    with Rig(build, tmp_path) as rig:
        camera = rig.camera(mode("BGR3", photo(), stride=512))
        camera.fail("REQBUFS", errno.EINVAL, memory=nodes.USERPTR)
        loopback = rig.route("front", {"device": camera.path}, "BGR3", INVERT)
        rig.start(backend="cuda", **forced.settings("orin"))

        assert "memory register;" in rig.said("capturing", "front")
        assert_shows(loopback, ~photo())

    assert not [line for line in forced.log if line.startswith("+ copy")]


def test_a_loopback_buffer_is_written_in_place(forced, build, tmp_path):
    """Only the loopback's buffers are registered here, so only they can have a wrong mapping."""
    for spoil in "", "mapping":
        (tmp_path / f"rig{spoil}").mkdir()
        with Rig(build, tmp_path / f"rig{spoil}") as rig:
            camera = rig.camera(mode("BGR3", photo()))
            loopback = rig.route("front", {"device": camera.path}, "BGR3", INVERT)
            rig.entries[0]["loopback"]["method"] = "direct"
            rig.start(backend="cuda", EMULATED_GPU_SPOIL=spoil, **forced.settings("orin"))

            assert "memory userptr;" in rig.said("capturing", "front")
            # A buffer that the first frame was copied to keeps that picture.
            pictures = {frame.data for frame in loopback.read(8)[4:]}
            assert (pictures == {(~photo()).tobytes()}) == (spoil == "")


@pytest.mark.parametrize("method, downloads", [("auto", True), ("direct", False)])
def test_a_slow_pass_stays_out_of_a_buffer_that_is_read(forced, build, tmp_path, method, downloads):
    with Rig(build, tmp_path) as rig:
        camera = rig.camera(mode("BGR3", photo(), stride=512))
        source = {"device": camera.path, "width": 160, "height": 120}
        loopback = rig.route("front", source, "BGR3", INVERT, streaming_readers=1)
        rig.entries[0]["loopback"]["method"] = method
        camera.unplug()
        rig.start(backend="cuda", **forced.settings("orin"))

        # Several copies are timed, in case one of them is held up.
        rig.wait(lambda: loopback.state.fillers >= 3, "fillers")
        camera.plug()
        rig.wait(lambda: loopback.state.writes >= 4, "frames")
        assert_shows(loopback, ~photo())

    assert any(line.startswith("+ copy device to") for line in forced.log) == downloads


def test_an_unknown_setting_is_refused(emulator):
    emulator.variables["CAMCHAIN_IN_PLACE"] = "yes"
    run = emulator.process(EDGES)
    assert run.status == 1 and 'unknown CAMCHAIN_IN_PLACE "yes"; use none, input' in run.messages


@pytest.mark.parametrize("way", ["input", "output"])
def test_a_frame_that_is_copied_one_way_takes_one_stream(emulator, way):
    emulator.variables["CAMCHAIN_IN_PLACE"] = way
    run = emulator.agree(MASK.sized(1024, 684).but(padding=0))
    assert run.calls.count("cuLaunchKernel") == 1 and "cuStreamWaitEvent" not in run.calls
