"""The source tree, and running its tools."""

import pathlib
import shutil
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[1]


def output_of(*command, **options):
    """Runs a command, which must succeed, and returns its standard output."""
    result = subprocess.run(command, capture_output=True, errors="replace", **options)
    assert result.returncode == 0, f"{command}:\n{result.stdout[-20000:]}{result.stderr[-20000:]}"
    return result.stdout


def copy_installable(tree):
    """Copies what tools/install reads."""
    for folder in "config", "docs", "examples", "include", "systemd", "tools":
        shutil.copytree(ROOT / folder, tree / folder, dirs_exist_ok=True)
    for page in "README.md", "CHANGELOG.md":
        shutil.copy(ROOT / page, tree)
