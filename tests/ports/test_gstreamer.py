"""The helper, built and run with the oldest and the newest GStreamer that a JetPack has.

conda-forge has x264 and JPEG for neither, and no H.264 decoder for 1.14.
"""

import os
import shutil

import pytest

from ports import fetch
from ports.port import STRICT, run_suites
from tree import ROOT, output_of

BASIC = "gst-plugins-base", "gst-plugins-good", "expat", "zlib"
UNCOMPRESSED = "(ffmpeg_reads_it and (rgb.avi or y4m)) or crashes_is_replaced"
RELEASES = {
    "1.14": (BASIC, UNCOMPRESSED),
    "1.24": (
        (*BASIC, "gst-plugins-bad", "gst-libav"),
        f"{UNCOMPRESSED} or ffmpeg_reads_it or upright or in_a_loop or is_killed_and_comes_back",
    ),
}


@pytest.mark.parametrize("version", RELEASES)
def test_the_helper_reads_video(build, tmp_path, version):
    packages, tests = RELEASES[version]
    prefix = fetch.conda("gstreamer", f"gstreamer={version}", *packages)
    own = tmp_path / "build"
    settings = f"BUILD={own}", "GSTREAMER=yes", f"CFLAGS={STRICT}"
    settings += (f"LDFLAGS=-Wl,--disable-new-dtags,-rpath={prefix}/lib",)
    environment = {"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    output_of("make", *settings, own / "camchain-video", cwd=ROOT, env=environment)
    assert f"{prefix}/lib/libgstreamer" in output_of("ldd", own / "camchain-video")

    shutil.copy(build / "camchain", own)
    (own / "tests").symlink_to(build / "tests")
    run_suites(own, tmp_path / "run", "tests/video", "-k", tests)
