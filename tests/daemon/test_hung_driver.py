"""A driver that does not return from a call."""

from daemon_pictures import numbered


def test_a_driver_that_hangs_within_libv4l2_stops_no_other_camera(rig):
    hung, sound = rig.camera(numbered(1)), rig.camera(numbered(1))
    hung.unplug()
    sound.unplug()
    rig.add("hung", {"device": hung.path})
    loopback = rig.route("sound", {"device": sound.path}, "GREY")
    rig.start()
    rig.said("will keep trying", "sound")

    # The first query is camchain's own.
    hung.fail("QUERYCAP", 0, skip=1)
    hung.plug()
    rig.wait(lambda: hung.node.library_calls > 0, "libv4l2 to call the driver")
    sound.plug()
    assert loopback.read()[0].format == "GREY"
    assert not rig.lines("capturing", "hung")

    hung.mend()
    rig.said("capturing", "hung")
