"""What systemd and its reload command get from the daemon, and a save that nobody closes."""

import os
import select
import signal
import subprocess

from daemon_pictures import numbered
from server_rig import PATTERN, THRESHOLD

# systemd drops a longer message whole.
LONGEST_MESSAGE = select.PIPE_BUF


def test_the_status_of_many_troubled_cameras_fits_a_message(site):
    for n in range(16):
        site.add(f"camera{n}", {"device": site.folder / "dev" / f"{'a' * 200}{n}"})
    site.start()
    site.wait(lambda: len(site.lines("cannot open")) == 16, "every camera to be missed")
    site.hang_up()
    assert 3000 < len(f"STATUS={site.manager.status}") <= LONGEST_MESSAGE


def test_the_status_stays_utf8_where_a_problem_is_cut_short(site):
    for name in "a", "ab":
        site.add(name, {"device": site.folder / "dev" / (name + "X")})
    site.start()
    site.reload(site.text().replace('X"', "/".join(["é" * 125 + "x"] * 5) + '"'))
    site.wait(
        lambda: site.manager.status.count("béé") == site.manager.status.count("/aéé") == 1,
        "both to be missed",
    )
    texts = [site.manager.status, site.describe("a")["problem"] + site.describe("ab")["problem"]]
    for text in texts:
        assert text.count("é?") == 1 and "\N{REPLACEMENT CHARACTER}" not in text


def test_the_status_does_not_outlast_the_daemon(site):
    site.serve().status("streaming")
    site.stop()
    site.manager.flush()
    assert site.manager.status == ""


def test_reload_reports_what_only_the_daemon_can_refuse(site, camchain):
    entry = site.add("front", {"device": site.camera(numbered(1)).path}, THRESHOLD)
    site.serve().await_state("streaming")
    entry["chain"] = ({"op": "crop", "x": 0, "y": 0, "width": 100, "height": 8},)
    site.save()
    assert camchain("check", "-c", site.config).returncode == 0
    refused = camchain("reload", site.process.pid)
    assert refused.returncode == 78
    assert refused.stderr.decode().startswith(site.place_of("crop"))
    assert "gives GREY 64x48" in refused.stderr.decode()

    entry["chain"] = ({"op": "invert"},)
    site.save()
    taken = camchain("reload", site.process.pid)
    assert (taken.returncode, taken.stderr) == (0, b"")
    assert site.describe()["chain"][0]["op"] == "invert"


def test_reload_needs_a_daemon(build, camchain):
    for wrong in "0", "1x", "", "99999999999":
        result = camchain("reload", wrong)
        assert result.returncode == 64 and b"process ID" in result.stderr

    # It ends by the signal, without an answer. Under nohup it would inherit ignoring that.
    def heed_hang_up():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with subprocess.Popen(["sleep", "60"], preexec_fn=heed_hang_up) as other:
        asker = subprocess.Popen(
            [build / "camchain", "reload", str(other.pid)], stderr=subprocess.PIPE
        )
        assert other.wait() == -signal.SIGHUP
    assert b"has ended" in asker.communicate()[1] and asker.returncode == 1
    assert b"No such process" in camchain("reload", other.pid).stderr


def test_a_config_that_is_cut_without_being_opened_is_read(site):
    site.add("front", PATTERN, THRESHOLD)
    site.serve()
    with site.reloading():
        os.truncate(site.config, site.config.stat().st_size - 10)
    site.status("config rejected")


def test_a_reader_neither_causes_nor_holds_up_a_reload(site):
    site.serve()
    with open(site.config):
        site.config.read_text()
        assert site.picture() is not None and site.manager.count("RELOADING") == 0
        with site.reloading():
            site.config.write_text(site.text())
