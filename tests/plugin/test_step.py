"""What a step gets and gives, on both back ends."""

import json
import resource
import signal

import cv2
import numpy as np
import pytest

from daemon_pictures import assert_shows, grey, is_filler, mode, unpack
from emulation import ILLEGAL_ADDRESS
from plugin_rig import BACKENDS, EMULATED, compile_step, noise

PICTURE = noise()
ADD = {"add": {"value": 5, "min": 0, "max": 100, "whole": True}}

both = pytest.mark.parametrize("backend", BACKENDS)


def process(plugin_site, backend, *steps, frames=1, **variables):
    """The finished command, and its results."""
    results = plugin_site.folder / "results"
    plugin_site.add("front", {"pattern": "bars"}, steps)
    done = plugin_site.command(
        *("process", "--format", "BGR3", "--size", "150x100", "--results", results, "-", "-"),
        backend=backend,
        input=PICTURE.tobytes() * frames,
        **variables,
    )
    lines = results.read_text().splitlines() if results.exists() else []
    return done, [json.loads(line, parse_constant=pytest.fail).get("values") for line in lines]


def mock(plugin_site, **settings):
    return {"op": "plugin", "file": plugin_site.step, **settings}


def watch(plugin_site, backend, **settings):
    camera = plugin_site.camera(mode("BGR3", PICTURE, stride=500))
    chain = (mock(plugin_site, **settings),)
    loopback = plugin_site.route("front", {"device": camera.path}, "BGR3", chain)
    plugin_site.play(backend)
    return loopback


def await_picture(plugin_site, loopback, picture):
    plugin_site.wait(lambda: np.array_equal(unpack(*loopback.read()[0]), picture), "the picture")


@both
def test_each_step_has_its_own_state_and_parameters(plugin_site, backend):
    first = mock(plugin_site, argument="first", parameters=ADD)
    done, values = process(plugin_site, backend, first, mock(plugin_site, input="GREY"), frames=2)

    assert done.stdout == (grey(PICTURE + 5) + 1).tobytes() * 2, done.stderr
    assert values == [{"first": 1, "frames": 1}, {"first": 2, "frames": 2}]
    assert b'step opens for front, BGR3 150x100, with "first"' in done.stderr
    assert done.stderr.count(b"step closes") == 2


@both
def test_a_step_can_leave_the_picture_and_cannot_spoil_the_results(plugin_site, backend):
    plugin_site.switch("leave")
    plugin_site.switch("nonsense")
    done, values = process(plugin_site, backend, mock(plugin_site))

    assert done.stdout == PICTURE.tobytes(), done.stderr
    assert values == [{"wild": [None, None, -0.5], "refused": 4, "frames": 1}]


@both
@pytest.mark.parametrize(
    "switch, output, cause",
    [
        ("fail-open", "BGR3", "failed in open(): no model"),
        ("fail", "BGR3", "failed in process(): out of luck"),
        ("leave", "GREY", "gave no picture, but its BGR3 input cannot pass for its GREY output"),
    ],
)
def test_a_failure_names_the_plugin(plugin_site, backend, switch, output, cause):
    plugin_site.switch(switch)
    done, values = process(plugin_site, backend, mock(plugin_site, output=output))

    assert (done.returncode, done.stdout, values) == (1, b"", [])
    assert f"the plug-in {plugin_site.step} {cause}" in done.stderr.decode()
    assert done.stderr.count(b"step closes") == done.stderr.count(b"step opens")


@pytest.mark.parametrize(
    "body, death",
    [
        ("return *(volatile int *)8;", signal.SIGSEGV),
        pytest.param(
            "volatile char deep[999] = {0}; return run(state, call) + deep[0];",
            signal.SIGSEGV,
            marks=pytest.mark.skipif(
                resource.getrlimit(resource.RLIMIT_STACK)[0] == resource.RLIM_INFINITY,
                reason="the stack has no limit",
            ),
        ),
        ("__builtin_abort();", signal.SIGABRT),
    ],
)
def test_a_crash_names_the_plugin(plugin_site, body, death):
    path = compile_step(plugin_site.folder / "mine.so", body)
    unwatched = "handle_segv=0:handle_abort=0"
    done, _ = process(plugin_site, "cpu", {"op": "plugin", "file": path}, ASAN_OPTIONS=unwatched)

    assert done.returncode == -death
    assert f"the plug-in {path} crashed with {death.name}" in done.stderr.decode()


def test_a_copy_of_the_call_can_publish(plugin_site):
    body = 'CamchainStepCall copy = *call; copy.publish_number(&copy, "n", 7); return 1;'
    path = compile_step(plugin_site.folder / "mine.so", body)
    assert process(plugin_site, "cpu", {"op": "plugin", "file": path})[1] == [{"n": 7}]


def compile_talker(plugin_site):
    body = '__builtin_printf("%d wide\\n", call->input->width); return CAMCHAIN_NO_PICTURE;'
    return {"op": "plugin", "file": compile_step(plugin_site.folder / "mine.so", body)}


def test_what_a_step_prints_stays_out_of_the_frames(plugin_site):
    done, _ = process(plugin_site, "cpu", compile_talker(plugin_site), frames=2)
    assert (done.stdout, done.stderr.count(b"150 wide\n")) == (PICTURE.tobytes() * 2, 2)


def test_what_a_step_prints_reaches_the_log_at_once(plugin_site):
    plugin_site.add(
        "front",
        {"pattern": "bars", "width": 64, "height": 48, "fps": 1},
        (compile_talker(plugin_site),),
    )
    plugin_site.play("cpu")
    plugin_site.said("64 wide")


@pytest.mark.skipif(not EMULATED, reason="only the emulated GPU faults on request")
def test_a_fault_on_the_gpu_names_the_plugin(plugin_site):
    process(plugin_site, "cuda", mock(plugin_site))
    calls = [line for line in plugin_site.calls.read_text().splitlines() if line[0] != "+"]
    wait = calls.index("cuEventSynchronize", calls.index("cuMemcpy2DAsync"))

    plugin_site.entries.clear()
    fault = f"{wait + 1}:{ILLEGAL_ADDRESS}"
    done, _ = process(plugin_site, "cuda", mock(plugin_site), EMULATED_GPU_FAIL=fault)
    assert done.returncode == 1
    assert f"the GPU faulted while it ran the plug-in {plugin_site.step}" in done.stderr.decode()


@both
def test_the_state_outlives_tuning_viewers_reloads_and_failures(plugin_site, backend):
    loopback = watch(plugin_site, backend, parameters=ADD)
    assert_shows(loopback, PICTURE + 5)

    assert plugin_site.tune(0, {"add": 9}).status == 200
    await_picture(plugin_site, loopback, PICTURE + 9)
    plugin_site.jpeg("source")
    plugin_site.entries[0]["chain"] += ({"op": "invert"},)
    plugin_site.reload()
    await_picture(plugin_site, loopback, ~(PICTURE + 5))

    plugin_site.switch("fail")
    plugin_site.said(f"the plug-in {plugin_site.step} failed in process()", "front")
    assert is_filler(unpack(*loopback.read_filler()))
    plugin_site.switch("fail", False)
    assert_shows(loopback, ~(PICTURE + 5))

    assert not plugin_site.lines("step closes")
    plugin_site.entries[0]["chain"] = ({"op": "invert"},)
    plugin_site.reload()
    plugin_site.said("step closes")
    plugin_site.stop()
    assert len(plugin_site.lines("step opens")) == len(plugin_site.lines("step closes")) == 1


@both
@pytest.mark.parametrize("format", ["GREY", "BGR3"])
def test_the_second_picture_has_its_own_format_size_and_pitch(plugin_site, backend, format):
    second, results = noise(77, 41, seed=2), plugin_site.folder / "results"
    cv2.imwrite(str(plugin_site.folder / "second.png"), second)
    plugin_site.switch("tell-other")
    step = mock(plugin_site, with_format=format, **{"with": "side"})
    plugin_site.add("front", {"pattern": "bars"}, (step,))
    plugin_site.add("side", {"pattern": "bars"})
    done = plugin_site.command(
        *("process", "--format", "BGR3", "--size", "150x100", "--results", results),
        *("--with", plugin_site.folder / "second.png", "-", "-"),
        backend=backend,
        input=PICTURE.tobytes(),
    )

    assert done.returncode == 0, done.stderr
    expected = grey(second) if format == "GREY" else second
    assert f"other is {format} 77x41: {expected.tobytes().hex()}\n" in done.stderr.decode()


@both
def test_a_step_gets_the_second_camera_while_that_is_there(plugin_site, backend):
    other = plugin_site.camera(mode("BGR3", noise(seed=1)))
    plugin_site.add("side", {"device": other.path})
    loopback = watch(plugin_site, backend, with_format="BGR3", tolerance=1, **{"with": "side"})

    await_picture(plugin_site, loopback, PICTURE + 1 + noise(seed=1))
    other.unplug()
    await_picture(plugin_site, loopback, PICTURE + 1)
