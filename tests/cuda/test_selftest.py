"""`camchain selftest`, on the emulated GPU. tests/gpu runs its built-in chains on a real one."""

import errno
import os
import re

import pytest

import nodes
from daemon_pictures import mode, photo
from daemon_rig import Rig
from emulation import ILLEGAL_ADDRESS, NO_DEVICE, OUT_OF_MEMORY
from tree import ROOT

PATTERN = 'pattern = "bars"; width = 70; height = 30;'
PATHS = ("userptr", "register", "mmap")


@pytest.fixture
def selftest(emulator, camchain, tmp_path):
    """Gives the exit status, and the verdicts by each row's first two words."""

    def run(source=PATTERN, chain='{ op = "invert"; }', variables={}, jpeg="cpu", **settings):
        config = tmp_path / "selftest.conf"
        camera = f'name = "a"; source = {{ {source} }}; chain = ({chain});'
        config.write_text(f'jpeg = "{jpeg}"; cameras = ({{ {camera} }});')
        environment = {**os.environ, **variables, **emulator.settings(**settings)}
        result = camchain("selftest", "-c", config, env=environment, text=True)
        rows = re.findall(r"^(\S+ +\S+).* (?:-|\d+\.\d+)  (.*)$", result.stdout, re.MULTILINE)
        return result, {" ".join(name.split()): verdict for name, verdict in rows}

    return run


def failures(verdicts):
    return {name for name, verdict in verdicts.items() if verdict.startswith("FAILED")}


def test_each_memory_path_is_taken(selftest, emulator):
    result, verdicts = selftest()

    assert result.returncode == 0 and result.stdout.endswith("\n7 passed, 0 failed\n"), result
    routes = [f"{path} {output}" for path in PATHS for output in ("pinned", "ordinary")]
    assert verdicts == dict.fromkeys(["a BGR3", *routes], "same bytes")
    for copy in "pinned to", "registered to", "pageable to", "to pinned", "to pageable":
        assert any(line.startswith("+ copy") and copy in line for line in emulator.log), copy


@pytest.mark.parametrize("memory, path", [("registered", "register"), ("pageable", "mmap")])
def test_one_wrong_byte_on_one_path_fails_it(selftest, memory, path):
    result, verdicts = selftest(variables={"EMULATED_GPU_SPOIL": memory})

    assert result.returncode == 1 and result.stdout.endswith("\n5 passed, 2 failed\n")
    assert failures(verdicts) == {f"{path} pinned", f"{path} ordinary"}
    assert "first differs at x=0, y=0" in verdicts[f"{path} pinned"]


@pytest.mark.parametrize(
    "settings, reason",
    [
        ({"board": "nano"}, "this GPU cannot register memory"),
        ({"fail": ("cuMemHostRegister", OUT_OF_MEMORY)}, "cuMemHostRegister failed"),
    ],
)
def test_a_path_that_the_gpu_lacks_is_no_failure(selftest, settings, reason):
    result, verdicts = selftest(**settings)

    assert result.returncode == 0, result
    assert verdicts["register pinned"].startswith(f"not available: {reason}")
    assert verdicts["mmap ordinary"] == "same bytes"


def test_jpeg_is_compared_and_the_choice_is_named(selftest):
    result, verdicts = selftest(jpeg="auto")

    assert result.returncode == 0 and result.stdout.endswith("\n9 passed, 0 failed\n"), result
    assert verdicts["encode cpu"] == verdicts["decode cpu"] == "same bytes", "emulation is slower"


WIDE = PATTERN.replace("70", "72")
IN_PLACE = [f"{way} {to}" for way in ("input", "output", "both") for to in ("pinned", "registered")]


def test_a_coherent_gpu_is_checked_in_place(selftest):
    result, verdicts = selftest(WIDE, board="orin")

    assert result.returncode == 0 and "cameras take the fastest" in result.stdout, result
    assert [verdicts[row] for row in IN_PLACE] == ["same bytes"] * 6


def test_a_wrong_mapping_fails_it(selftest):
    result, verdicts = selftest(WIDE, board="orin", variables={"EMULATED_GPU_SPOIL": "mapping"})
    assert result.returncode == 1 and failures(verdicts) == set(IN_PLACE[1::2])


def test_a_frame_that_is_copied_does_not_pass_for_one_in_place(selftest):
    result, verdicts = selftest(board="orin")
    assert result.returncode == 0 and verdicts["both pinned"].startswith("not available: this")


def test_a_gpu_fault_fails_it(selftest):
    result, verdicts = selftest(fail=("cuLaunchKernel", ILLEGAL_ADDRESS))
    assert result.returncode == 1 and "ILLEGAL_ADDRESS" in verdicts["a BGR3"]


def test_without_a_gpu_nothing_passes(selftest):
    result, verdicts = selftest(fail=("cuInit", NO_DEVICE))

    assert (result.returncode, verdicts) == (1, {"a BGR3": "not compared"})
    assert "GPU: none, because cuInit failed" in result.stdout
    assert "nothing was checked, since there is no GPU" in result.stderr


def test_a_chain_with_a_kernel_is_skipped(selftest):
    kernel = ROOT / "examples/float-kernel/copy.cu"
    result, _ = selftest(chain=f'{{ op = "kernel"; file = "{kernel}"; }}')

    assert result.returncode == 1 and "skipped: it has a kernel" in result.stdout
    assert "no chain can be compared" in result.stderr


def test_a_camera_is_captured_with_each_memory(selftest, build, tmp_path):
    with Rig(build, tmp_path) as rig:
        camera = rig.camera(mode("BGR3", photo(), stride=500))
        camera.fail("REQBUFS", errno.EINVAL, memory=nodes.USERPTR)
        source = f'device = "{camera.path}"; format = "BGR3"; width = 160; height = 120;'
        preload = nodes.environment(build / "tests/fake-device.so", tmp_path / "dev")
        result, verdicts = selftest(source, variables=preload)

    assert result.returncode == 0, result
    userptr, register, mmap = (verdicts[f"{path} {camera.path}"] for path in PATHS)
    assert userptr.startswith("not available") and register == mmap == "same bytes"


def test_a_missing_camera_fails_it(selftest, tmp_path):
    result, _ = selftest(f'device = "{tmp_path}/gone"; width = 70; height = 30;')
    assert result.returncode == 1 and "FAILED: a did not start" in result.stdout


def test_the_built_in_chains_use_every_primitive(camchain):
    known = set(
        re.findall(r"X\([A-Z_]+, (\w+),", (ROOT / "daemon/compiler/primitive.h").read_text())
    )
    plan = camchain("check", "-c", ROOT / "daemon/selftest/chains.conf", "--plan", text=True)
    used = set(re.findall(r"[:,] (\w+)", plan.stdout))

    assert known - used == {"kernel", "plugin", "load_yuv", "weigh"}, "two serve only viewers"
