"""Runs the plug-ins step.c and source.c: on the GPU under `make test-gpu`, or else on the
emulated one."""

import os
import subprocess

import numpy as np
import pytest

from daemon_rig import BACKEND
from server_rig import Site
from tree import ROOT

EMULATED = BACKEND != "cuda"
BACKENDS = ["cpu", "cuda"]
EX_CONFIG = 78


def noise(width=150, height=100, seed=0):
    """A BGR picture in which any misplaced byte shows."""
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def compile_step(path, body="return CAMCHAIN_NO_PICTURE;", more="", **members):
    """Builds a step with this body, and with `members` in place of the usual ones."""
    members = {
        "struct_size": "sizeof(CamchainStep)",
        "abi_version": "CAMCHAIN_ABI_VERSION",
        "memories": "CAMCHAIN_MEMORY_HOST",
        "process": "run",
        **members,
    }
    initialisers = "".join(f".{name} = {value}, " for name, value in members.items())
    return compile_library(
        path,
        f"""#include <camchain/plugin.h>
        static int run(void *state, const CamchainStepCall *call) {{ {body} }}
        static const struct {{ CamchainStep step; char later[64]; }} all = {{{{{initialisers}}}}};
        const CamchainStep *camchain_step(void) {{ return &all.step; }}
        {more}""",
    )


def compile_library(path, text):
    command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", "-o", path, "-xc", "-"]
    subprocess.run(command, input=text, text=True, check=True)
    return path


class PluginSite(Site):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.step, self.source = (build / f"tests/plugin/{name}.so" for name in ("step", "source"))
        self.calls = folder / "calls"

    def need_cuda(self):
        if "CUDA=yes" not in (self.build / "settings").read_text().split():
            pytest.skip("built without the CUDA toolkit")

    def variables(self, backend):
        variables = {"MOCK_FOLDER": str(self.folder)}
        if backend == "cuda":
            self.need_cuda()
        if backend == "cuda" and EMULATED:
            libraries = self.build / "tests/cuda/emulator"
            assert (libraries / "libcuda.so.1").exists(), "run `make test-programs`"
            variables["LD_LIBRARY_PATH"] = str(libraries)
            variables["CACHE_DIRECTORY"] = str(libraries / "cache")
            variables["EMULATED_GPU_LOG"] = str(self.calls)
        return variables

    def play(self, backend="cuda", **variables):
        self.settings["backend"] = backend
        self.start(backend=None, **self.variables(backend), **variables)

    def command(self, *arguments, backend="cpu", input=b"", **variables):
        """Runs camchain with the config, to its end."""
        self.settings["backend"] = backend
        self.config.write_text(self.text())
        return subprocess.run(
            [self.build / "camchain", arguments[0], "-c", self.config, *arguments[1:]],
            input=input,
            capture_output=True,
            env={**os.environ, **self.variables(backend), **variables},
            timeout=120,
        )

    def refusal(self, command, culprit, backend="cpu"):
        """What the command says of the config's line that has `culprit`."""
        result = self.command(command, backend=backend)
        message, place = result.stderr.decode(), self.place_of(culprit)
        assert result.returncode == EX_CONFIG and place in message, message
        return message.partition(place)[2]

    def copies(self):
        """The kinds of copy that the emulated GPU has made, in order."""
        lines = self.calls.read_text().splitlines()
        return [line.removeprefix("+ copy ") for line in lines if line.startswith("+ copy")]
