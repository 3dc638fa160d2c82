"""`make install` and `make uninstall`."""

import os
import shutil
import subprocess

import pytest

from tree import ROOT, copy_installable, output_of


CONFIG = "etc/camchain/camchain.conf"
MODULE_OPTIONS = "etc/modprobe.d/camchain.conf"
RELAY_CONFIG = "etc/camchain-relay/mediamtx.yml"
USER_FILES = CONFIG, RELAY_CONFIG, MODULE_OPTIONS, "etc/modules-load.d/camchain.conf"
PROGRAMS = "camchain", "camchain-relay", "camchain-encode", "camchain-video"
UNITS = "camchain.service", "camchain.path", "camchain-nvidia.service", "camchain-relay.service"


@pytest.mark.parametrize(
    "arguments, prefix, searched",
    [
        ([], "usr/local", "usr/local/lib"),
        (["PREFIX=/usr/"], "usr", "usr/lib"),
        (["PREFIX=/opt/camchain"], "opt/camchain", "etc"),
    ],
)
def test_files_go_where_they_are_looked_for_and_all_go_again(stage, arguments, prefix, searched):
    stage.make("install", *arguments)

    has_helper = (ROOT / stage.build / "camchain-video").exists()
    manual = {path for path in stage.files() if path.startswith(f"{prefix}/share/doc/camchain/")}
    for page in "README.md", "docs/service.md":
        assert f"{prefix}/share/doc/camchain/{page}" in manual
    assert stage.files() - manual == {
        *(f"{prefix}/bin/{name}" for name in PROGRAMS if name != "camchain-video" or has_helper),
        *(f"{searched}/systemd/system/{unit}" for unit in UNITS),
        *(f"{prefix}/share/man/man1/{name}.1" for name in PROGRAMS),
        f"{prefix}/share/man/man5/camchain.conf.5",
        f"{prefix}/share/bash-completion/completions/camchain",
        f"{prefix}/share/zsh/site-functions/_camchain",
        f"{prefix}/include/camchain/plugin.h",
        f"{searched}/sysusers.d/camchain.conf",
        f"{searched}/tmpfiles.d/camchain.conf",
        "etc/udev/rules.d/70-camchain.rules",
        *USER_FILES,
    }
    for path in stage.root.rglob("*"):
        runs = path.is_dir() or path.parent.name == "bin"
        assert path.stat().st_mode & 0o7777 == (0o755 if runs else 0o644), path

    unit = (stage / searched / "systemd/system/camchain.service").read_text()
    assert f"\nExecStart=/{prefix}/bin/camchain run\n" in unit
    page = (stage / prefix / "share/man/man1/camchain.1").read_text()
    assert page.startswith(".TH CAMCHAIN 1") and f"/{prefix}/share/doc/camchain/docs" in page
    subprocess.run([stage / prefix / "bin/camchain", "check", "-c", stage / CONFIG], check=True)

    assert "Kept" not in stage.make("uninstall", *arguments)
    assert stage.files() == set()
    assert not (stage / CONFIG).parent.exists() and not (stage / RELAY_CONFIG).parent.exists()


@pytest.mark.parametrize("path", USER_FILES)
def test_an_edited_file_outlives_install_and_uninstall(stage, path):
    stage.make("install")
    (stage / path).write_text("# mine\n")

    for goal in "install", "uninstall":
        assert f"Kept your {stage / path}" in stage.make(goal)
        assert (stage / path).read_text() == "# mine\n"
    assert stage.files() == {path}


def test_a_config_that_links_to_nothing_yet_is_kept(stage):
    (stage / CONFIG).parent.mkdir(parents=True)
    (stage / CONFIG).symlink_to("elsewhere.conf")
    for goal in "install", "uninstall":
        stage.make(goal)
        assert (stage / CONFIG).is_symlink() and not (stage / CONFIG).exists()


def test_installing_again_replaces_the_unit(stage):
    stage.make("install")
    unit = stage / "usr/local/lib/systemd/system/camchain.service"
    shipped = unit.read_text()
    unit.write_text("# older\n")
    stage.make("install")
    assert unit.read_text() == shipped


@pytest.mark.parametrize("folder", ["etc", "lib"])
@pytest.mark.parametrize("in_force", [True, False])
def test_the_users_own_loopback_options_are_left_alone(stage, folder, in_force):
    theirs = stage / folder / "modprobe.d/obs.conf"
    theirs.parent.mkdir(parents=True)
    theirs.write_text(("" if in_force else "# ") + "options v4l2loopback video_nr=5\n")

    assert (f"{theirs} has options" in stage.make("install")) == in_force
    assert (stage / MODULE_OPTIONS).exists() != in_force


@pytest.mark.parametrize("prefix", ["relative", "/with space", "/100%"])
def test_a_prefix_that_a_unit_cannot_name_is_refused(stage, prefix):
    assert "PREFIX must be" in stage.make("install", f"PREFIX={prefix}", succeeds=False)
    assert not stage.root.exists()


def test_uninstall_with_another_prefix_removes_nothing(stage):
    stage.make("install", "PREFIX=/usr")
    before = stage.files()
    assert "give the PREFIX" in stage.make("uninstall", succeeds=False)
    assert stage.files() == before


def test_the_manual_takes_no_stray_file_of_the_checkout(build, tmp_path):
    tree, manual = tmp_path / "tree", tmp_path / "root/usr/local/share/doc/camchain"
    copy_installable(tree)
    strays = "config/users", "config/.old.conf", "examples/host-plugin/spotlight.so"
    for stray in strays:
        (tree / stray).write_text("tune:secret\n")

    settings = {"PATH": os.environ["PATH"], "DESTDIR": tmp_path / "root"}
    output_of(tree / "tools/install", "add", build / "camchain", env=settings)
    assert (manual / "config/camchain.conf").exists()
    assert [stray for stray in strays if (manual / stray).exists()] == []


def test_install_builds_only_what_is_out_of_date_or_asked_for(stage, tmp_path):
    # The real makefiles around a program that takes no time to compile.
    tree = tmp_path / "tree"
    copy_installable(tree)
    shutil.copy(ROOT / "Makefile", tree)
    for source in "daemon/main.c", "daemon/cpu/rows.c", "cuda/absent.c":
        (tree / source).parent.mkdir(parents=True, exist_ok=True)
        (tree / source).write_text("int main(void) { return 0; }\n")

    def compiles(*arguments, **environment):
        arguments += "BUILD=build", "GSTREAMER=no", "HELPER_SOURCES="
        return "CC daemon/main.c" in stage.make(*arguments, tree=tree, **environment)

    assert compiles("install", CFLAGS="-O1")
    assert not compiles("install")
    assert compiles("install", "CFLAGS=-O0")
    os.utime(tree / "daemon/main.c")
    assert compiles("install", CFLAGS="-O0")
