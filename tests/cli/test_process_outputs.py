"""What `process` does to OUT and the results file, above all when it cannot finish."""

import os
import resource
import signal
import stat
import subprocess
import time

import pytest

import jpegs
import mounts

GREY = ("--format", "GREY", "--size", "64x64")
FRAME = os.urandom(64 * 64)
OLD = b"an earlier result"
CONFIG = 'backend = "cpu"; cameras = ({ name = "a"; source = { pattern = "bars"; }; });'


def size_limit(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".conf"}


def make_old(folder, *names):
    for name in names:
        (folder / name).write_bytes(OLD)
    return dict.fromkeys(names, OLD)


@pytest.mark.parametrize(
    "name, count, limit",
    [("out.raw", 3, 10000), ("out.png", 1, 999), ("out.jpg", 1, 999), ("out.pgm", 1, 999)],
)
def test_a_failed_write_spares_both_files(process, tmp_path, name, count, limit):
    before = make_old(tmp_path, name, "lines")
    arguments = *GREY, "--results", "lines", "-", name
    result = process(*arguments, input=FRAME * count, status=1, **size_limit(limit))
    assert f"{name}: cannot write: File too large" in result.stderr
    assert f"{name} is left as it was" in result.stderr
    assert contents(tmp_path) == before


def test_a_failed_write_of_the_results_spares_out(process, tmp_path):
    before = make_old(tmp_path, "out")
    process(*GREY, "--results", "/dev/full", "-", "out", input=FRAME, status=1)
    assert contents(tmp_path) == before


def test_a_disk_that_is_really_full(build, tmp_path):
    (tmp_path / "a.conf").write_text(CONFIG)
    (tmp_path / "in").write_bytes(FRAME * 99)
    script = """mkdir disk; mount -t tmpfs -o size=256k none disk; echo old >disk/out
        "$@" || echo $?; ls -A disk; wc -c <disk/out"""
    command = build / "camchain", "process", "-c", "a.conf", *GREY, "in", "disk/out"
    result = mounts.run(script, tmp_path, *command)
    assert "No space left" in result.stderr and result.stdout.split() == ["1", "out", "4"]


def test_a_failed_write_leaves_only_whole_frames_in_a_new_file(process, tmp_path):
    process(*GREY, "-", "out.raw", input=FRAME * 3, status=1, **size_limit(10000))
    process(*GREY, "-", "out.png", input=FRAME, status=1, **size_limit(999))
    assert contents(tmp_path) == {"out.raw": FRAME * 2}


def test_whole_frames_before_a_bad_one_replace_the_files(process, tmp_path):
    make_old(tmp_path, "out", "lines")
    result = process(*GREY, "--results", "lines", "-", "out", input=FRAME * 2 + b"x", status=1)
    assert "after 2 whole frames" in result.stderr
    after = contents(tmp_path)
    assert after.pop("lines").count(b"\n") == 2 and after == {"out": FRAME * 2}


@pytest.fixture
def interrupt(build, tmp_path):
    """Sends a signal once a frame and its results are written, and gives the exit status."""

    def run(number, disposition=signal.SIG_DFL):
        (tmp_path / "a.conf").write_text(CONFIG)
        with subprocess.Popen(
            [
                build / "camchain",
                "process",
                "-c",
                "a.conf",
                *GREY,
                "--results",
                "lines",
                "-",
                "out",
            ],
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            bufsize=0,
            preexec_fn=lambda: signal.signal(number, disposition),
        ) as child:
            child.stdin.write(FRAME)
            deadline = time.monotonic() + 60
            while not any(b'"sequence"' in data for data in contents(tmp_path).values()):
                assert child.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            child.send_signal(number)
            if disposition == signal.SIG_DFL:
                child.wait(60)
        return child.returncode

    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_spares_both_files_and_leaves_no_draft(interrupt, tmp_path, number):
    before = make_old(tmp_path, "out", "lines")
    assert interrupt(number) == -number
    assert contents(tmp_path) == before


def test_an_ignored_signal_stays_ignored(interrupt, tmp_path):
    make_old(tmp_path, "out")
    assert interrupt(signal.SIGHUP, signal.SIG_IGN) == 0
    assert contents(tmp_path)["out"] == FRAME


def test_a_new_recording_outlasts_a_signal(interrupt, tmp_path):
    (tmp_path / "lines").touch()
    assert interrupt(signal.SIGINT) == -signal.SIGINT
    after = contents(tmp_path)
    assert after.pop("lines").count(b"\n") == 1 and after == {"out": FRAME}


def test_links_and_the_mode_stay(process, tmp_path):
    name = "n" * 255
    make_old(tmp_path, name)
    (tmp_path / name).chmod(0o604)
    for link, target in ("link", name), ("dangling", "new"):
        (tmp_path / link).symlink_to(target)
        process(*GREY, "-", link, input=FRAME)
        assert (tmp_path / link).is_symlink() and (tmp_path / target).read_bytes() == FRAME
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o604


def test_a_read_only_file_stays(process, tmp_path):
    before = make_old(tmp_path, "out")
    (tmp_path / "out").chmod(0o444)
    result = process(*GREY, "-", "out", input=FRAME, status=1)
    assert ("read-only" if os.geteuid() == 0 else "Permission denied") in result.stderr
    assert contents(tmp_path) == before


def test_a_fifo_and_a_descriptor_are_written_in_place(process, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        process(*GREY, "-", "fifo", input=FRAME)
        assert reader.read() == FRAME

    (tmp_path / "held").write_bytes(OLD * 999)
    with open(tmp_path / "held", "r+b") as held:
        process(*GREY, "-", f"/dev/fd/{held.fileno()}", input=FRAME, pass_fds=[held.fileno()])
        assert held.read() == FRAME


@pytest.mark.parametrize(
    "ending", "bmp tif TIFF webp gif avif heic jp2 pbm xwd mov WEBM 264 ts mjpg mjpeg".split()
)
def test_other_pictures_and_videos_are_refused_before_any_work(process, tmp_path, ending):
    result = process("missing", f"out.{ending}", status=os.EX_USAGE)
    assert f"does not write .{ending} " in result.stderr and ".raw" in result.stderr
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("name", "a.yuv a.rgb a.bin a.bmp.raw a.bm a.bmpx a. bmp a.mp4/b".split())
def test_other_names_get_raw_frames(process, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    process(*GREY, "-", name, input=FRAME)
    assert (tmp_path / name).read_bytes() == FRAME


def test_copied_jpegs_may_be_named_as_such(process, tmp_path):
    clip = jpegs.encode(jpegs.scene()) * 2
    process("--format", "MJPG", "--output-format", "MJPG", "-", "out.mjpg", input=clip)
    assert contents(tmp_path) == {"out.mjpg": clip}
