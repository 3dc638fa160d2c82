"""The units and device files, as far as that goes without running them."""

import re
import shutil
import subprocess

import pytest

from tree import ROOT

UNIT = (ROOT / "systemd/camchain.service").read_text()
RELAY_UNIT = (ROOT / "systemd/camchain-relay.service").read_text()

# What must not be in the unit, as a pattern for a whole line, and why.
FORBIDDEN = {
    r"(PrivateDevices|DeviceAllow|DevicePolicy)=.*": "hides cameras and the GPU",
    r"ProtectClock=.*": "turns the device filter on",
    r"ProcSubset=.*": "hides /proc/driver/nvidia",
    r"ProtectHostname=.*": "hides a new name of the machine from the check of Host",
    r"MemoryDenyWriteExecute=.*": "is untried with the NVIDIA driver",
    r"PrivateUsers=.*": "is untried with the NVIDIA driver",
    r"SupplementaryGroups=.*": "fails the unit where the group is missing",
    r"Type=notify-reload": "needs systemd 253",
    r"SystemCallFilter=[^~].*": "allows too little on systemd 237",
    r"SystemCallFilter=.*@(resources|memlock|ipc).*": "denies calls that a GPU driver may make",
}
# Keys of the unit that an older systemd passes over, and the version that brought each.
LATE_KEYS = dict(RestrictSUIDSGID=242, ProtectKernelLogs=244, ProtectProc=247)


def lint(unit):
    lines = [re.sub(r"\s*=\s*", "=", line.strip()) for line in unit.splitlines()]
    return [
        f"{line} {reason}"
        for line in lines
        for pattern, reason in FORBIDDEN.items()
        if re.fullmatch(pattern, line)
    ]


@pytest.mark.parametrize("unit", [UNIT, RELAY_UNIT], ids=["daemon", "relay"])
def test_the_unit_has_nothing_that_breaks_cuda_or_an_old_systemd(unit):
    assert lint(unit) == []


def test_the_relay_is_confined_as_the_daemon_is():
    def confinement(unit):
        return set(unit[unit.index("CapabilityBoundingSet") :].splitlines())

    difference = confinement(UNIT) ^ confinement(RELAY_UNIT)
    assert {line for line in difference if not line.startswith("#")} == {"PrivateTmp=yes"}


def test_the_daemon_reaches_argus_and_network_cameras():
    settings = [line for line in UNIT.splitlines() if not line.startswith("#")]
    assert not re.findall(r".*(?:/tmp|PrivateTmp|PrivateNetwork|IPAddress).*", "\n".join(settings))
    assert "RestrictAddressFamilies=AF_UNIX AF_NETLINK AF_INET AF_INET6" in settings


@pytest.mark.parametrize(
    "line",
    [
        "PrivateDevices=yes",
        "DeviceAllow=char-video4linux rw",
        " ProtectClock = true",
        "ProcSubset=pid",
        "MemoryDenyWriteExecute=yes",
        "SystemCallFilter=@system-service",
    ],
)
def test_the_lint_finds(line):
    assert len(lint(UNIT.replace("[Service]", f"[Service]\n{line}"))) == 1


def verify(stage):
    """What systemd says of the staged units. Its exit status is 0 even where it ignores a line."""
    units = sorted(stage.root.glob("usr/local/lib/systemd/system/*"))
    for unit in units:
        unit.write_text(
            re.sub(r"=(/usr/local/bin/[\w-]+)", rf'="{stage.root}\1"', unit.read_text())
        )
    result = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True
    )
    banner = subprocess.check_output(["systemd-analyze", "--version"], text=True)
    unknown = [key for key, since in LATE_KEYS.items() if since > int(banner.split()[1])]
    # The machine's own units are loaded too, and may have faults of their own.
    return result.returncode, [
        line
        for line in (result.stdout + result.stderr).splitlines()
        if "camchain" in line and not any(key in line for key in unknown)
    ]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is missing")
def test_systemd_takes_every_line(stage, tmp_path):
    (tmp_path / "plain.service").write_text("[Service]\nExecStart=/bin/true\n")
    command = "systemd-analyze", "verify", "--man=no", tmp_path / "plain.service"
    if (trial := subprocess.run(command, capture_output=True, text=True)).returncode:
        pytest.skip(f"systemd-analyze does not work here: {trial.stderr.strip()}")

    stage.make("install")
    assert verify(stage) == (0, [])

    unit = stage / "usr/local/lib/systemd/system/camchain.service"
    unit.write_text(unit.read_text().replace("ProtectHome=", "ProtectHouse="))
    _, complaints = verify(stage)
    assert any("ProtectHouse" in line for line in complaints)


def test_shipped_configs_name_loopbacks_that_the_module_options_make():
    options = (ROOT / "systemd/modprobe.conf").read_text()
    labels = re.search(r"card_label=(\S+)", options).group(1).split(",")
    configs = "".join(path.read_text() for path in (ROOT / "config").rglob("*.conf"))
    named = re.findall(r'loopback = \{ device = "(.*?)"', configs)
    assert set(named) == {f"/dev/{label}" for label in labels}
