"""Branches, joins and links between cameras, as `check` and `process` show them."""

import os
import re

import cv2
import numpy as np
import pytest

BARS = 'pattern = "bars"; width = 64; height = 48;'
DEVICE = 'device = "/dev/video0";'
FILL = '{ op = "fill"; width = 8; height = 8; }'
JOIN = '{ op = "camera"; camera = "a"; }, { op = "combine"; mode = "add"; other = "source"; }'


def camera(name, source=BARS, chain="", more=""):
    return f'{{ name = "{name}"; source = {{ {source} }}; chain = ({chain}); {more} }}'


def config(*cameras):
    """Each camera has a line, from the first on."""
    return "cameras = (" + ",\n".join(cameras) + ");"


@pytest.fixture
def check(run, tmp_path):
    def checked(*cameras):
        (tmp_path / "a.conf").write_text(config(*cameras))
        return run("check", "-c", "a.conf", "--plan")

    return checked


def passes(result):
    return re.findall(r"pass \d+: (.*)", result.stdout.decode())


def test_branches_fuse_and_dead_ones_cost_nothing(check):
    chain = """
        { op = "in_range"; name = "red"; space = "hsv";
          low = [170, 80, 60]; high = [10, 255, 255]; },
        { op = "gaussian"; size = 31; }, { op = "threshold"; value = "otsu"; },
        { op = "in_range"; from = "source"; space = "hsv";
          low = [35, 80, 60]; high = [85, 255, 255]; },
        { op = "combine"; mode = "or"; other = "red"; }, { op = "open"; }"""
    assert passes(check(camera("a", chain=chain))) == [
        "load BGR3, hsv_range, hsv_range, or, erode 3x3, dilate 3x3, store GREY"
    ]


def test_a_step_named_source_wins(check):
    chain = '{ op = "sobel"; name = "source"; }, { op = "gaussian"; }'
    [only] = passes(check(camera("a", chain=chain, more='result = "source";')))
    assert "sobel" in only and "binomial" not in only


@pytest.mark.parametrize(
    "second, cause",
    [
        (camera("b", 'camera = "c";'), 'unknown camera "c"'),
        (camera("b", 'camera = "b";'), "own camera"),
        (camera("b", 'camera = "a"; from = "x";'), 'in camera a, from "x" is not the name'),
        (camera("b", 'camera = "a"; width = 64;'), "width does not apply"),
        (camera("b", 'camera = "a"; gamma = 2;'), "gamma does not apply"),
        (camera("b", 'camera = "a"; timeout = 2;'), "timeout does not apply"),
        (camera("b", BARS + 'from = "a";'), "from is for a camera"),
        (camera("b", more='result = "x";'), 'result "x" is not the name'),
        (camera("b", chain='{ op = "gray"; from = "x"; name = "x"; }'), 'from "x" is not'),
        (camera("b", chain='{ op = "tile"; pictures = ["x"]; }'), 'picture "x" is not'),
        (camera("b", chain='{ op = "tile"; pictures = []; }'), "1..16 names"),
        (camera("b", chain='{ op = "tile"; pictures = ["source"]; from = "source"; }'), "from"),
        (camera("b", chain='{ op = "region"; points = ([1, 2], [3, 4]); }'), "3..32 points"),
        (camera("b", chain='{ op = "region"; points = ([1, 2], [3, 4], [5]); }'), "a list of 1"),
        (camera("b", chain='{ op = "fill"; x = 1; points = ([1, 2], [3, 4], [5, 0]); }'), "both"),
        (camera("b", chain='{ op = "fill"; width = 3; }'), "needs height"),
        (camera("b", chain='{ op = "image"; file = "none.png"; }'), "cannot read the image"),
        (camera("b", chain='{ op = "image"; file = "a.conf"; }'), "cannot read the image"),
        (
            camera("b", chain='{ op = "combine"; mode = "or"; other = "source"; weight = 1; }'),
            "weight is for",
        ),
        (camera("b", 'pattern = "bars";', JOIN), "is 1280x720, but the picture is 64x48"),
        (
            camera(
                "b", 'pattern = "bars";', '{ op = "tile"; pictures = ["source"]; columns = 7; }'
            ),
            "8960x720",
        ),
        (
            camera(
                "b", 'camera = "a";', FILL + ', { op = "camera"; camera = "a"; from = "source"; }'
            ),
            "move that fill to the chain of a",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(refusal, second, cause):
    line, message = refusal(config(camera("a"), second))
    assert line == 2 and cause in message, message


def test_a_cycle_is_named(refusal):
    step = '{ op = "camera"; camera = "a"; }'
    text = config(
        camera("a", 'camera = "b";'), camera("b", 'camera = "c";'), camera("c", chain=step)
    )
    line, message = refusal(text)
    assert line == 3 and "a reads b reads c reads a" in message


def test_a_picture_that_cannot_take_its_patch_is_not_given_to_another_camera(refusal):
    matrix = "[50, 0, 32, 0, 50, 24, 0, 0, 1]"
    lens = f'{{ op = "undistort"; camera_matrix = {matrix}; coefficients = [0.1, 0, 0, 0]; }}'
    text = config(
        camera("a", chain=f"{lens}, {FILL}"), camera("b", 'camera = "a"; from = "source";')
    )
    line, message = refusal(text)
    assert line == 2 and "move that fill before the undistort" in message


def test_sizes_follow_the_links_in_any_order(check):
    chain = '{ op = "rotate"; degrees = 90; name = "tall"; }, { op = "gray"; }'
    result = check(
        camera("c", 'camera = "b";'),
        camera("b", 'camera = "a"; from = "tall";'),
        camera("a", chain=chain),
    )
    assert "c: BGR3 48x64 -> BGR3 48x64" in result.stdout.decode()


@pytest.mark.parametrize("sources", [(DEVICE, BARS), (BARS, DEVICE)])
def test_a_size_that_is_left_to_a_device_is_no_mismatch(check, sources):
    assert "add" in passes(check(camera("a", sources[0]), camera("b", sources[1], JOIN)))[-1]


def test_a_patch_on_another_cameras_picture_is_warned_of(check):
    assert not check(camera("a", chain=FILL), camera("b", 'camera = "a";')).stderr
    warning = check(camera("a"), camera("b", 'camera = "a";', FILL)).stderr
    assert "a.conf:2: " in warning and "camera a, which still shows" in warning


def test_with_stands_in_for_a_camera_step(run, tmp_path):
    first, second = np.random.default_rng(0).integers(0, 256, (2, 20, 30, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), first)
    cv2.imwrite(str(tmp_path / "with.png"), second[..., 0])
    (tmp_path / "a.conf").write_text(
        config(camera("a"), camera("c"), camera("b", 'camera = "c";', JOIN))
    )
    command = "process", "-c", "a.conf", "--backend=cpu", "--camera=b", "in.png", "out.png"

    assert "--with FILE" in run(*command, status=os.EX_USAGE).stderr
    run(*command, "--with=with.png")
    expected = cv2.add(first, cv2.merge([second[..., 0]] * 3))
    assert np.array_equal(cv2.imread(str(tmp_path / "out.png")), expected)


def test_a_second_picture_of_the_same_camera_has_the_patch(run, tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), np.full((20, 30), 200, np.uint8))
    chain = FILL + ', { op = "camera"; camera = "a"; }'
    (tmp_path / "a.conf").write_text(config(camera("b", 'camera = "a";', chain), camera("a")))
    run("process", "-c", "a.conf", "--backend=cpu", "--with=in.png", "in.png", "out.png")
    result = cv2.imread(str(tmp_path / "out.png"))
    assert not result[:8, :8].any() and result[8:].min() == 200


def test_an_image_of_another_size_is_refused(refusal, tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), np.zeros((4, 5), np.uint8))
    chain = '{ op = "image"; file = "mask.png"; }, { op = "keep"; base = "source"; }'
    assert "is 64x48, but the picture is 5x4" in refusal(config(camera("a", chain=chain)))[1]


def test_an_image_may_be_larger_than_the_source(check, tmp_path):
    cv2.imwrite(str(tmp_path / "large.png"), np.zeros((300, 400), np.uint8))
    chain = '{ op = "image"; file = "large.png"; }, { op = "crop"; width = 390; height = 290; }'
    assert "-> GREY 390x290" in check(camera("a", chain=chain)).stdout.decode()
