"""The JPEG benchmark on the emulated GPU, and its verdicts. Nothing here looks at a speed."""

import pathlib
import sys

import cv2
import pytest

from tree import ROOT

pytest.importorskip("numpy", minversion="1.21")
sys.path.append(str(ROOT / "tools/bench"))

import jobs  # noqa: E402
import jpeg_jobs  # noqa: E402
import tables  # noqa: E402
import targets  # noqa: E402

AGREES = {"agreement": "1", "min agreement": "0.99"}


@pytest.fixture
def measure(build, tmp_path, monkeypatch):
    if "CUDA=yes" not in (build / "settings").read_text().split():
        pytest.skip("built without the CUDA toolkit")

    emulator = build / "tests/cuda/emulator"
    assert (emulator / "libcuda.so.1").exists(), "run `make test-programs`"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(emulator))
    monkeypatch.setenv("CACHE_DIRECTORY", str(emulator / "cache"))
    monkeypatch.setenv("EMULATED_GPU", "large")
    monkeypatch.setitem(jobs.SIZES, "small", "96x48")

    def run(*names, multiprocessors=jobs.WHOLE_GPU):
        chosen = [jobs.Job("jpeg", "small", "", n, tmp_path / n, multiprocessors) for n in names]
        results = jpeg_jobs.measure_jpeg(build / "tools/bench/measure-jpeg-alone", chosen)
        return [results[job] for job in chosen]

    return run


def test_each_job_is_checked_and_timed_with_both_waits(measure):
    for figures in measure(*jobs.JPEG_CLIPS):
        assert not tables.problem(figures)
        assert float(figures["camchain"]) > 0 and float(figures["spinning camchain"]) > 0
        assert int(figures["bytes"]) > 600
        assert figures["skipped"] == "the toolkit has no nvJPEG"


def test_a_frame_that_is_left_to_the_cpu_fails_its_job_alone(measure, monkeypatch, capfd):
    def write_progressive(job, write_clip=jpeg_jobs.write_clip):
        write_clip(job)
        if job.name == "decode-420":
            picture = cv2.imread(str(job.config))
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1]
            job.config.write_bytes(jpeg.tobytes())

    monkeypatch.setattr(jpeg_jobs, "write_clip", write_progressive)
    left, encoded = measure("decode-420", "encode")
    assert tables.problem(left) and "camchain" not in left
    assert "leaves a frame to the CPU" in capfd.readouterr().err
    assert not tables.problem(encoded)


def test_wrong_pixels_get_no_time(measure, monkeypatch, capfd):
    monkeypatch.setenv("EMULATED_GPU_SPOIL", "device")
    [figures] = measure("decode-422")
    assert tables.problem(figures) and "camchain" not in figures
    assert "are not libjpeg-turbo's" in capfd.readouterr().err


@pytest.mark.parametrize("board, reason", [("large", "green context"), ("orin", "has only 8")])
def test_a_gpu_that_cannot_be_divided_is_skipped(measure, monkeypatch, board, reason):
    monkeypatch.setenv("EMULATED_GPU", board)
    for figures in measure("encode", "decode-422", multiprocessors=8):
        assert reason in figures["skipped"] and "camchain" not in figures
        assert not tables.problem(figures)


@pytest.mark.parametrize(
    "multiprocessors, figures, verdict",
    [
        (0, {"nvjpeg": "390"}, "MISSED"),
        (0, {"nvjpeg": "400"}, "met"),
        (0, {"nvjpeg": "800"}, "goal met"),
        (8, {"nvjpeg": "390"}, "met"),
        (0, {"nvjpeg": "800", "agreement": "0.9"}, "no valid baseline"),
        (0, {"nvjpeg": "800", "spinning failure": "it ended"}, "no valid baseline"),
        (0, {"skipped": "no nvJPEG"}, "skipped"),
    ],
)
def test_verdicts(capsys, multiprocessors, figures, verdict):
    job = jobs.Job("jpeg", "1080p", "", "decode-422", pathlib.Path(), multiprocessors)
    results = {job: {"camchain": "100", **AGREES, **figures}}
    targets.print_targets(results, targets.GPU_TARGETS, targets.NPP)
    [row] = capsys.readouterr().out.strip().splitlines()[2:]
    assert row.split("|")[-2].strip() == verdict


def test_a_step_that_is_slower_than_opencv_is_named():
    results = {
        jobs.Job("steps", "4K", "BGR3", name, pathlib.Path()): {"host": "100", "opencv": opencv}
        for name, opencv in (("flip", "90"), ("box", "300"))
    }
    [row] = targets.step_rows(results, targets.OPENCV)
    assert row[0].startswith("flip BGR3") and row[-1] == "MISSED"
