"""The limits on recordings, and disks that are full, stalled or not there."""

import pathlib
import shlex
import shutil
import time

import pytest

import mounts
import nodes
import recordings
from recordings import PATTERN, await_frames, files, number_of, plant, play

DAY = 86400


@pytest.fixture
def folder(build, tmp_path):
    recordings.need_tools(build)
    (tmp_path / "kept").mkdir()
    return tmp_path / "kept"


def await_problem(site, text):
    site.wait(lambda: text in (site.describe()["problem"] or ""), f"the problem {text!r}")
    site.await_state("degraded")
    assert site.metric("camera_problem", part="record") == 1


def assert_viewers_go_on(site):
    since = time.time()
    site.watch().until(lambda part: part.time > since)


@pytest.mark.parametrize("limit", [{"max_days": 7}, {"max_gb": 0.005}])
def test_a_limit_deletes_only_the_cameras_own_files_oldest_first(site, folder, tmp_path, limit):
    old, new = int(time.time()) - 30 * DAY, int(time.time()) - DAY
    doomed = [plant(folder, 10, old, 3000000), plant(folder, 11, old, 3000000)]
    target = plant(tmp_path, 2, old)
    (folder / target.name).symlink_to(target)
    plant(folder, 1, old, 9000000, label=b"somebody else's")
    plant(folder, 3, old, camera="front-2")
    plant(folder, 4, old, size=0).write_bytes(b"")
    shutil.copy(doomed[0], folder / doomed[0].name.replace("00000010", "00000005"))
    shutil.copy(doomed[0], folder / f"{doomed[0].name}.mp4")
    (folder / plant(tmp_path, 6, old).name).mkdir()
    plant(folder, 12, new, 3000000)
    plant(folder, 500, old, 9000000, label=b"somebody else's")
    others = set(folder.iterdir()) - set(doomed)

    site.add("front", PATTERN, record={"folder": folder, **limit})
    site.serve()
    await_frames(site)
    site.wait(lambda: not any(path.exists() for path in doomed), "old files to go")
    await_frames(site)
    site.stop()

    assert others < set(folder.iterdir()) and target.exists()
    assert min(map(number_of, set(files(folder)) - others)) == 13


def serve_on_small_disk(site, folder, options):
    """Returns the folder as the daemon sees it."""
    assert mounts.run("true", folder).returncode == 0
    script = f'mount -t tmpfs -o {options} none {shlex.quote(str(folder))}; exec "$0" "$@"'
    command = shlex.join([*mounts.UNSHARE, "sh", "-ec", script, str(site.build / "camchain")])
    wrapper = site.folder / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    wrapper.chmod(0o755)

    site.add("front", PATTERN, record={"folder": folder})
    site.start(wrapper, LD_PRELOAD="")
    return pathlib.Path(f"/proc/{site.process.pid}/root{folder}")


def test_a_full_disk_is_reported_once_and_recording_resumes(site, folder):
    disk = serve_on_small_disk(site, folder, "size=16m")
    await_frames(site)
    with pytest.raises(OSError, match="No space"):
        (disk / "ballast").write_bytes(bytes(17 << 20))

    await_problem(site, "is full")
    site.wait(lambda: site.metric("frames_dropped_total", cause="record") > 0, "a counted loss")
    assert_viewers_go_on(site)
    assert len(play(files(disk)[-1])) > 0

    (disk / "ballast").unlink()
    site.await_state("streaming")
    await_frames(site)
    assert len(site.lines("is full")) == 1 and site.said("now recording")


def test_recordings_keep_their_size_on_a_disk_that_something_else_fills(site, folder):
    disk = serve_on_small_disk(site, folder, "size=64m")
    (disk / "busy").mkdir()
    earlier = [plant(disk / "busy", number, int(time.time()), 900000) for number in range(1, 7)]
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 1000000))
    site.entries[0]["record"]["folder"] = folder / "busy"
    site.reload()

    site.wait(lambda: len(set(files(disk / "busy")) - set(earlier)) > 0, "a new file")
    await_problem(site, "is full")
    assert not earlier[0].exists() and all(path.exists() for path in earlier[2:])


def test_the_defaults_cannot_fill_a_small_disk(site, folder):
    disk = serve_on_small_disk(site, folder, "size=1m")
    site.wait(lambda: files(disk) and number_of(files(disk)[0]) > 1, "the first file to go")
    assert site.describe()["state"] == "streaming"
    assert shutil.disk_usage(disk).used < 300000


def test_a_folder_that_the_service_may_not_write_to(site, folder):
    serve_on_small_disk(site, folder, "ro")
    await_problem(site, "ReadWritePaths=")


def test_a_folder_that_comes_late_and_is_deleted(site, folder):
    folder.rmdir()
    folder.touch()
    site.add("front", PATTERN, record={"folder": folder})
    site.serve()
    await_problem(site, "Not a directory")

    folder.unlink()
    await_frames(site)
    shutil.rmtree(folder)
    site.wait(lambda: files(folder), "a new file")
    site.await_state("streaming")


def test_a_stalled_disk_holds_up_nothing_else(site, folder):
    link = site.folder / "stall"
    fake = nodes.environment(site.build / "tests/fake-device.so", site.folder / "dev")
    preload = f"{site.build}/tests/stall.so {fake['LD_PRELOAD']}"
    entry = site.add("front", PATTERN, record={"folder": folder})
    link.symlink_to(f"fsync {folder}/.")
    site.start(LD_PRELOAD=preload, STALL_LINK=str(link))

    await_problem(site, "has stalled")
    assert not files(folder), "a file has its name before it is on the disk"
    assert_viewers_go_on(site)
    entry["chain"] = ({"op": "fill", "width": 160, "height": 120},)
    site.reload()
    site.wait(lambda: site.metric("frames_dropped_total", cause="record") > 0, "a counted loss")

    link.unlink()
    site.await_state("streaming")
    site.wait(lambda: len(files(folder)) == 2, "a file with the patch")
    assert len(site.lines("has stalled")) == 1

    link.symlink_to(f"fsync {folder}/front")
    await_problem(site, "has stalled")
    del entry["record"]
    site.reload()
    site.await_state("streaming")
    site.stop()

    # Of the seconds that waited, none has been written without the patch.
    first, second = map(play, files(folder))
    assert len(first) <= 62 and first.max() > 100 and second.max() < 50
