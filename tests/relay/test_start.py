"""What camchain-relay gives MediaMTX, with a stand-in that prints its environment."""

import os
import re
import subprocess

import pytest

from tree import ROOT

SHIPPED = ROOT / "config/mediamtx.yml"
ENCODER, VIEWER = "MTX_AUTHINTERNALUSERS_0_PASS", "MTX_AUTHINTERNALUSERS_1_PASS"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "mediamtx").write_text("#!/bin/sh\nenv\n")
    (tmp_path / "mediamtx").chmod(0o755)

    def run(config=SHIPPED, **variables):
        result = subprocess.run(
            [ROOT / "tools/relay/camchain-relay", config],
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": tmp_path, **variables},
            capture_output=True,
            text=True,
        )
        result.variables = dict(line.split("=", 1) for line in result.stdout.splitlines())
        return result

    return run


@pytest.fixture
def password(tmp_path):
    return tmp_path / ".local/state/camchain-relay/password"


def test_moq_is_off_unless_it_is_asked_for(start):
    assert start().variables["MTX_MOQ"] == "false"
    assert start(MTX_MOQ="true").variables["MTX_MOQ"] == "true"


def test_the_viewers_password_is_private_and_lasts_and_the_encoders_is_new(start, password):
    first, second = start().variables, start().variables
    assert re.fullmatch("[0-9a-f]{32}", first[VIEWER])
    assert password.read_text() == f"{first[VIEWER]}\n" and password.stat().st_mode & 0o77 == 0
    assert second[VIEWER] == first[VIEWER]
    assert len({first[VIEWER], first[ENCODER], second[ENCODER]}) == 3

    password.write_text("my-own\n")
    assert start().variables[VIEWER] == "my-own"
    password.unlink()
    assert start().variables[VIEWER] not in ("my-own", first[VIEWER])


def test_a_password_in_the_config_holds(start, password, tmp_path):
    config = tmp_path / "own.yml"
    config.write_text(re.sub("sha256:VIEWER.*", "my-own", SHIPPED.read_text()))
    variables = start(config).variables
    assert ENCODER in variables and VIEWER not in variables and not password.exists()


@pytest.mark.parametrize("text", ["\n", "two words\n", "two\nlines\n"])
def test_it_does_not_start_with_a_bad_password(start, password, text):
    password.parent.mkdir(parents=True)
    password.write_text(text)
    result = start()
    assert (result.returncode, result.stdout) == (78, "") and str(password) in result.stderr


def test_it_does_not_start_where_the_password_cannot_be_kept(start):
    result = start(XDG_STATE_HOME=os.devnull)
    assert (result.returncode, result.stdout) == (73, "") and "cannot write" in result.stderr
