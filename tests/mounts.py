"""Runs a shell script with mounts of its own, which end with it."""

import subprocess

import pytest

UNSHARE = ["unshare", "--map-root-user", "--mount"]


def run(script, folder, *arguments):
    probe = subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "none", folder], capture_output=True)
    if probe.returncode != 0:
        pytest.skip(f"cannot mount in a user namespace: {probe.stderr.decode().strip()}")

    command = [*UNSHARE, "sh", "-ec", script, "sh", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
