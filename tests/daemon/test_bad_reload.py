"""Files that a running daemon must refuse."""

import time

import nodes
from daemon_channel import Channel, Result


def assert_refused(rig, front, place, cause):
    """The last reload has ended, and the level of 100 stands."""
    assert rig.manager.status.startswith(f"config rejected: {place}")
    assert cause in rig.manager.status
    line = rig.lines("(the running config stays)")[-1]
    assert line.startswith(place) and cause in line
    assert front.step() == Result(100)


def test_a_bad_file_changes_nothing(rig):
    front = Channel(rig, "front", controls=nodes.WEBCAM)
    rig.start()
    front.step()

    front.tune(200)
    newcomer = Channel(rig, "newcomer")
    good = rig.text()
    link = rig.folder / "dev/link"
    link.symlink_to(front.loopback.path.name)
    (rig.folder / "folder").mkdir()

    def edit(old, new):
        assert old in good
        return good.replace(old, new, 1)

    def with_controls(text):
        return edit("timeout", f"\ncontrols = {{ {text}; }}; timeout")

    # The text, something on the line that is to blame, and the cause.
    cases = [
        (edit('"threshold"', '"treshold"'), "treshold", 'did you mean "threshold"?'),
        (edit("width", "\nwidht"), "widht", 'did you mean "width"?'),
        (edit("value = 200", "value = 256"), "= 256; })", "0..255"),
        (edit("value =", "value"), "value 200", "expected"),
        (good[: good.index("newcomer") + 3], '"new', "a closing quote is missing"),
        (good + '@include "folder"\n', "@include", "@include"),
        (edit("value = 200", "value = [1, 2, 3]"), "[1, 2, 3]", "gives GREY 256x16"),
        (with_controls("brigthness = 1"), "brigthness", 'did you mean "brightness"?'),
        (with_controls("brightness = 65"), "brightness", "-64..64"),
        (edit(str(newcomer.loopback.path), str(link)), "link", "already the loopback"),
        (edit(str(newcomer.loopback.path), str(newcomer.camera.path)), "newcomer", "the source"),
    ]
    for text, blamed, cause in cases:
        rig.reload(text)
        assert_refused(rig, front, rig.place_of(blamed), cause)

    rig.reload("")
    assert_refused(rig, front, f"{rig.config}:1: ", "there is no camera")
    with rig.reloading():
        rig.config.unlink()
    assert_refused(rig, front, f"{rig.config}: ", "No such file")
    # Root reads a file whatever its mode.
    rig.config.mkdir()
    rig.hang_up()
    assert_refused(rig, front, f"{rig.config}: ", "Is a directory")
    rig.config.rmdir()

    assert not rig.lines("reloaded") and not front.camera.control_writes()
    assert newcomer.camera.state.streams == newcomer.loopback.node.opens == 0

    rig.save(good)
    rig.said("reloaded")
    assert (front.step(), newcomer.step()) == (Result(200), Result(100))
    assert "rejected" not in rig.status("newcomer: ")
    front.assert_undisturbed()


def test_a_file_is_not_read_while_it_is_being_written(rig):
    front = Channel(rig, "front")
    rig.start_stand_in(watchdog=0.4)
    front.step()

    front.tune(200)
    with rig.reloading(), open(rig.config, "w") as file:
        # What stands there so far is a good config too.
        file.write(rig.text().replace("value = 200", "value = 150"))
        file.flush()
        time.sleep(0.5)
        assert rig.manager.count("RELOADING") == 0
        file.seek(0)
        file.write(rig.text())
    assert front.step() == Result(200)


def test_cuda_without_a_gpu_is_refused(rig):
    front = Channel(rig, "front")
    rig.settings["backend"] = "cpu"
    rig.start_stand_in(backend=None)
    front.step()

    rig.settings["backend"] = "cuda"
    front.tune(200)
    for switch, cause in ("not-ready", "is not ready"), ("no-driver", "no driver is installed"):
        rig.switch(switch)
        rig.reload()
        assert_refused(rig, front, f"{rig.config}: cannot use the cuda back end", cause)
        assert "| back end cpu" in rig.manager.status
    front.assert_undisturbed()
