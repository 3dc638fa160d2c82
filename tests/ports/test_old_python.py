"""The tests themselves run with the Python packages of Ubuntu 22.04, or the nearest to be had."""

import pytest

from ports import fetch
from ports.port import run_suites
from tree import ROOT, output_of

PACKAGES = """python=3.10 pytest=6.2.5 pytest-xdist=2.5 numpy=1.21 scikit-image=0.19
    py-opencv=4.5 ffmpeg=4.4""".split()
# The oracle depends on OpenCV's version. Between them, the others use each conftest.py.
SUITES = {
    "oracle": ["tests/oracle"],
    "commands": ["tests/cli", "tests/compat", "tests/install", "tests/relay"],
    "daemon": ["tests/daemon/test_capture.py", "tests/server/test_routes.py", "tests/bench"],
    "gpu": ["tests/cuda/test_cache.py", "tests/kernels", "tests/plugin/test_loading.py"],
}
# This OpenCV has IJG's libjpeg 9, with other colours and tables. Ubuntu's has libjpeg-turbo.
NEED_TURBO = [
    "--deselect=bench/test_daemon_bench.py::"
    "test_each_program_does_its_job_on_the_fake_devices[camchain]",
    "--deselect=bench/test_daemon_bench.py::"
    "test_each_program_does_its_job_on_the_fake_devices[ustreamer]",
    "--deselect=bench/test_daemon_bench.py::test_viewers_count_lost_frames",
    "--deselect=bench/test_daemon_bench.py::test_a_viewer_of_another_chain_fails",
    "--deselect=cli/test_orientation.py::test_every_orientation[JPEG",
    "--deselect=cli/test_mjpeg_process.py::test_quirks_change_no_pixel",
    "--deselect=cli/test_pictures.py::test_jpeg[colour",
]


@pytest.fixture
def python():
    return fetch.conda("pytest-6.2", *PACKAGES) / "bin/python"


def test_every_suite_is_collected(python):
    command = python, "-m", "pytest", "--collect-only", "--strict-config", "--verbose", "--verbose"
    report = output_of(*command, "tests", cwd=ROOT)
    assert "pytest-6.2.5" in report and "test_every_suite_is_collected" in report


@pytest.mark.parametrize("suite", SUITES)
def test_suite(build, python, tmp_path, suite):
    arguments = "--numprocesses=1", "--dist=loadgroup", *NEED_TURBO, *SUITES[suite]
    path = f"{python.parent}:{fetch.ENVIRONMENT['PATH']}"
    run_suites(build, tmp_path, *arguments, python=python, PATH=path)
