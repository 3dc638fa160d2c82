"""Files that are no plug-ins, plug-ins that do not suit, and files that are replaced."""

import shutil

import pytest

from daemon_pictures import assert_shows, mode
from plugin_rig import compile_library, compile_step, noise

PATTERN = {"pattern": "bars", "width": 64, "height": 48}
FILL = """for (int y = 0; y < call->output->height; y++)
    memset((char *)call->output->data + y * call->output->pitch, {}, call->output->width * 3);
return CAMCHAIN_OK;"""


def cut_short(path):
    path.write_bytes(compile_step(path).read_bytes()[:5000])


FAULTS = {
    "No such file": lambda path: None,
    "not a regular file": lambda path: path.mkdir(),
    "not a shared library": lambda path: path.write_text("int main() {}\n" * 20),
    "cut short": cut_short,
    "no camchain_step()": lambda path: compile_library(path, "int unrelated;"),
    "returns NULL": lambda path: compile_library(path, "void *camchain_step() { return 0; }"),
    "undefined symbol: lost": lambda path: compile_step(path, "int lost(void); return lost();"),
    "ABI version 2, but this camchain takes version 1": lambda path: compile_step(
        path, abi_version=2
    ),
    "struct_size of 8": lambda path: compile_step(path, struct_size=8),
    "no process()": lambda path: compile_step(path, process="0"),
    "takes no memory": lambda path: compile_step(path, memories=0),
    "needs a GPU, but the back end is cpu": lambda path: compile_step(
        path, memories="CAMCHAIN_MEMORY_DEVICE"
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_step_is_a_config_error(plugin_site, cause):
    path = plugin_site.folder / "mine.so"
    FAULTS[cause](path)
    plugin_site.add("front", PATTERN, ({"op": "invert"}, {"op": "plugin", "file": "mine.so"}))

    for command in "check", "run":
        message = plugin_site.refusal(command, "mine.so")
        assert cause in message and str(path) in message


def test_a_step_is_no_source(plugin_site):
    plugin_site.add("front", {"plugin": plugin_site.step})
    assert "no camchain_source(), since it is a step" in plugin_site.refusal("check", "step.so")


def test_a_host_step_is_refused_on_the_gpu(plugin_site):
    path = compile_step(plugin_site.folder / "mine.so")
    plugin_site.add("front", PATTERN, ({"op": "plugin", "file": path},))
    for command in "check", "run":
        assert 'set backend = "cpu"' in plugin_site.refusal(command, "mine.so", "cuda")


def test_a_step_from_a_later_header_loads(plugin_site):
    path = compile_step(plugin_site.folder / "mine.so", struct_size="sizeof(CamchainStep) + 64")
    plugin_site.add("front", PATTERN, ({"op": "plugin", "file": path},))
    assert plugin_site.command("check").returncode == 0


def test_a_replaced_file_takes_effect_at_the_next_reload_if_it_is_sound(plugin_site):
    def await_level(level):
        plugin_site.wait(lambda: set(loopback.read()[0].data) == {level}, f"the level {level}")

    def overwrite(*arguments, **members):
        shutil.copyfile(compile_step(plugin_site.folder / "next.so", *arguments, **members), path)

    path = compile_step(plugin_site.folder / "mine.so", FILL.format(10))
    chain = ({"op": "plugin", "file": path}, {"op": "levels", "offset": 0})
    loopback = plugin_site.route("front", PATTERN, "BGR3", chain)
    plugin_site.play("cpu")
    await_level(10)

    overwrite(FILL.format(20))
    assert plugin_site.tune(1, {"offset": 1}).status == 200
    await_level(11)
    plugin_site.hang_up()
    await_level(20)

    overwrite(abi_version=7)
    plugin_site.hang_up()
    assert plugin_site.place_of("mine.so") in plugin_site.said("ABI version 7")
    overwrite(memories="CAMCHAIN_MEMORY_DEVICE")
    plugin_site.hang_up()
    assert plugin_site.place_of("mine.so") in plugin_site.said("needs a GPU")
    path.unlink()
    assert plugin_site.tune(1, {"offset": 2}).status == 200
    await_level(22)


def test_a_thread_that_the_library_starts_takes_no_signal(plugin_site):
    starter = """#include <pthread.h>
    #include <unistd.h>
    static void *rest(void *nothing) { for (;;) pause(); }
    __attribute__((constructor)) static void start(void)
    { pthread_t thread; pthread_create(&thread, 0, rest, 0); }"""
    path = compile_step(plugin_site.folder / "mine.so", more=starter)
    plugin_site.add("front", PATTERN, ({"op": "plugin", "file": path},))
    plugin_site.play("cpu")

    plugin_site.hang_up()
    assert plugin_site.process.poll() is None


def test_http_cannot_name_code(plugin_site):
    camera = plugin_site.camera(mode("BGR3", noise()))
    chain = ({"op": "plugin", "file": plugin_site.step},)
    loopback = plugin_site.route("front", {"device": camera.path}, "BGR3", chain)
    plugin_site.play("cpu")

    for setting in "file", "argument":
        for value in str(plugin_site.step), None:
            plugin_site.tune(0, {setting: value}).refused(400, "only in the config file")
    (plugin,) = (op for op in plugin_site.get("/api/ops").json if op["name"] == "plugin")
    assert [o["name"] for o in plugin["options"] if not o.get("file_only")] == ["tolerance"]
    assert_shows(loopback, noise() + 1)
