"""What the relay's scripts refuse. tests/video has the choice of encoder."""

import pathlib
import shutil
import subprocess

import pytest

SCRIPTS = pathlib.Path(__file__).resolve().parents[2] / "tools/relay"
FROM_MEDIAMTX = dict(MTX_AUTHINTERNALUSERS_0_PASS="5ec2e7", RTSP_PORT="8554", MTX_PATH="front")
REPORT = 'echo "${0##*/} $*"'
HELPER = {"camchain-video": REPORT}


@pytest.fixture
def run(tmp_path):
    """Runs a script on a machine that has these programs, and no other encoder or MediaMTX."""
    for name in "bash", "dirname", "id", "realpath":
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(programs, script, *arguments, environment=FROM_MEDIAMTX):
        for name, text in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)
        return subprocess.run(
            [SCRIPTS / script, *arguments],
            env={"PATH": str(tmp_path), **environment},
            capture_output=True,
            text=True,
        )

    return run


def test_the_defaults(run):
    result = run(HELPER, "camchain-encode", "/dev/null")
    assert result.stdout == "camchain-video publish /dev/null 4000 auto\n"


@pytest.mark.parametrize(
    "machine, command, status, cause",
    [
        ({}, "camchain-encode /dev/null", 69, "install libgstreamer"),
        (HELPER, "camchain-encode /dev/no-such-camera", 66, "cannot read /dev/no-such-camera"),
        (HELPER, "camchain-encode /dev/null 4M", 64, "usage"),
        ({}, "camchain-relay --check", 69, "MediaMTX is not installed"),
        ({"mediamtx": REPORT}, "camchain-relay /no/such.yml", 78, "cannot read the config"),
    ],
)
def test_what_cannot_work_is_named(run, machine, command, status, cause):
    result = run(machine, *command.split())
    assert (result.returncode, result.stdout) == (status, "") and cause in result.stderr


def test_the_encoder_does_not_run_by_hand(run):
    result = run(HELPER, "camchain-encode", "/dev/null", environment={})
    assert result.returncode == 64 and "runOnDemand" in result.stderr


@pytest.mark.parametrize(
    "encoder, status, cause",
    [("vp8", 64, "must be one of auto, jetson"), ("auto", 69, "/dev/null: v4l2src")],
)
def test_the_helper_names_what_is_wrong(run, build, encoder, status, cause):
    if not (build / "camchain-video").exists():
        pytest.skip("built without GStreamer")
    helper = {"camchain-video": f'exec {build}/camchain-video "$@"'}
    environment = {**FROM_MEDIAMTX, "XDG_CACHE_HOME": str(build / "cache")}
    result = run(helper, "camchain-encode", "/dev/null", "100", encoder, environment=environment)
    assert result.returncode == status and cause in result.stderr
