"""The daemon chooses its memory by what the GPU says of itself."""

import errno

import pytest

import nodes
from daemon_pictures import assert_shows, mode, photo
from daemon_rig import INVERT, Rig
from emulation import OUT_OF_MEMORY

USB, CSI = "uvcvideo", "tegra-video"
NO_ROOM = "cuMemHostRegister", OUT_OF_MEMORY


@pytest.mark.parametrize(
    "board, driver, takes_userptr, fail, path, upload, download",
    [
        ("discrete", USB, True, None, "userptr", "pinned", "pinned"),
        ("discrete", USB, False, None, "register", "registered", "pinned"),
        ("discrete", USB, False, NO_ROOM, "mmap", "pageable", "pinned"),
        ("orin", USB, True, None, "userptr", "pinned", "pinned"),
        ("orin", USB, False, None, "register", "registered", "pinned"),
        ("nano", USB, True, None, "mmap", "pageable", "pageable"),
        ("nano", CSI, True, None, "userptr", "pinned", "pageable"),
        ("nano", CSI, False, None, "mmap", "pageable", "pageable"),
    ],
)
def test_memory(
    emulator, build, tmp_path, board, driver, takes_userptr, fail, path, upload, download
):
    with Rig(build, tmp_path) as rig:
        camera = rig.camera(mode("BGR3", photo(), stride=512), driver=driver)
        if not takes_userptr:
            camera.fail("REQBUFS", errno.EINVAL, memory=nodes.USERPTR)
        loopback = rig.route("front", {"device": camera.path}, "BGR3", INVERT)
        rig.entries[0]["loopback"]["method"] = "write"
        rig.start(backend="cuda", CAMCHAIN_IN_PLACE="none", **emulator.settings(board, fail=fail))

        assert f"memory {path};" in rig.said("capturing", "front")
        assert_shows(loopback, ~photo())

    copies = {line for line in emulator.log if line.startswith("+ copy")}
    assert copies == {f"+ copy {upload} to device", f"+ copy device to {download}"}


def test_two_cameras_share_the_gpu(emulator, build, tmp_path):
    with Rig(build, tmp_path) as rig:
        pictures = photo("astronaut"), photo("coffee", 202, 90)
        loopbacks = [
            rig.route(name, {"device": rig.camera(mode("BGR3", picture)).path}, "BGR3", INVERT)
            for name, picture in zip(("front", "back"), pictures)
        ]
        rig.start(backend="cuda", **emulator.settings(order="eager"))

        for name, loopback, picture in zip(("front", "back"), loopbacks, pictures):
            rig.said("capturing", name)
            assert_shows(loopback, ~picture)
