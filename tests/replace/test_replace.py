"""base/replace.c keeps a file's access, or refuses and says why."""

import errno
import os
import pathlib
import shutil
import stat
import struct
import subprocess
import tempfile

import pytest

import mounts

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
SERVICE, OWNER, STAFF, GUEST, STRANGER = range(60001, 60006)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users")


def set_acl(path, name, text):
    """`text` is as for setfacl, in its order, with the rights as a digit."""
    value = struct.pack("<I", 2)
    for kind, who, rights in (entry.split(":") for entry in text.split()):
        tag = {"u": 1, "g": 4, "m": 16, "o": 32}[kind] * (2 if who else 1)
        value += struct.pack("<HHi", tag, int(rights), int(who or -1))
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
        pytest.skip("the file system has no ACLs")


def access(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, attributes


def as_user(user, *groups):
    return {"user": user, "group": user, "extra_groups": groups}


@pytest.fixture
def top(build):
    """A folder with the program, which unlike pytest's is open to other users."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        os.chmod(shutil.copy(build / "tests/replace/replace", name), 0o755)
        yield pathlib.Path(name)


@pytest.fixture
def path(top):
    (top / "etc").mkdir()
    (top / "etc").chmod(0o755)
    (top / "etc/file").write_text("old")
    return top / "etc/file"


@pytest.fixture
def replace(top, path):
    def run(how="save", status=0, target=path, **options):
        command = [top / "replace", how, target, "new"]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        assert target.read_text() == ("old" if status or how == "abort" else "new")
        assert not list(path.parent.glob("*.*")), "a draft is left"
        return result.stderr

    return run


@pytest.mark.parametrize("how", ["save", "plain"])
@pytest.mark.parametrize("default", [None, f"u::7 u:{STRANGER}:7 g::7 m::7 o::5"])
@pytest.mark.parametrize("acl", [None, f"u::6 u:{GUEST}:6 g::0 m::6 o::0"])
def test_the_access_stays_exactly(replace, path, acl, default, how):
    path.chmod(0o640)
    if acl:
        set_acl(path, ACCESS, acl)
    if default:
        set_acl(path.parent, DEFAULT, default)
    if os.geteuid() == 0:
        os.chown(path, OWNER, STAFF)
    before = access(path)
    replace(how)
    assert access(path) == before


def test_user_attributes_stay(replace, path):
    try:
        os.setxattr(path, "user.note", b"mine")
    except OSError as error:
        pytest.skip(f"no user attributes: {error.strerror}")
    replace()
    assert os.getxattr(path, "user.note") == b"mine"


def rights(path):
    """What the kernel lets each kind of user do."""
    users = [(OWNER,), (GUEST,), (STRANGER,), (STRANGER, STAFF), (STRANGER, SERVICE)]
    script = 'test -r "$0" && echo r; test -w "$0" && echo w'
    return {
        user: subprocess.run(
            ["sh", "-c", script, path], capture_output=True, **as_user(*user)
        ).stdout
        for user in users
    }


@needs_root
@pytest.mark.parametrize("groups", [(), (STAFF,)], ids=["no member", "member"])
@pytest.mark.parametrize(
    "acl",
    [
        "u::6 g::6 o::4",
        "u::6 g::4 o::0",
        "u::6 g::4 o::4",
        f"u::6 u:{SERVICE}:6 g::0 m::6 o::0",
        f"u::6 u:{GUEST}:6 g::6 g:{SERVICE}:4 m::4 o::0",
    ],
)
def test_everybody_keeps_their_rights_where_the_owner_changes(replace, path, acl, groups):
    os.chown(path.parent, SERVICE, SERVICE)
    os.chown(path, OWNER, STAFF)
    set_acl(path, ACCESS, acl)
    before = rights(path)
    assert before[OWNER,] == b"r\nw\n"
    for _ in range(2):
        replace(**as_user(SERVICE, *groups))
        assert path.stat().st_uid == SERVICE and rights(path) == before


@needs_root
def test_the_shipped_config_needs_no_acl(replace, path):
    os.chown(path.parent, SERVICE, SERVICE)
    path.chmod(0o644)
    replace(**as_user(SERVICE))
    assert access(path)[:3] == (0o644, SERVICE, SERVICE) and ACCESS not in os.listxattr(path)


def test_a_read_only_file_is_refused(replace, path):
    path.chmod(0o444)
    assert "read-only (mode 0444); allow it with chmod" in replace(status=errno.EACCES)


def test_hard_links_are_refused_only_for_a_save(replace, path):
    os.link(path, path.with_name("twin"))
    assert "hard links" in replace(status=errno.EMLINK)
    replace("plain")
    assert path.with_name("twin").read_text() == "old"


@needs_root
def test_a_strangers_file_in_a_shared_folder_does_not_set_the_access(replace, path):
    path.parent.chmod(0o1777)
    os.chown(path, STRANGER, STRANGER)
    assert "another user's file" in replace("plain", status=errno.EACCES)


def test_without_flags_a_link_is_replaced_and_a_new_file_follows_the_umask(replace, path):
    path.with_name("link").symlink_to(path)
    for target in path.with_name("link"), path.with_name("new"):
        replace("plain", target=target, umask=0o027)
        assert target.lstat().st_mode == stat.S_IFREG | 0o640
    assert path.read_text() == "old"


def test_an_abort_leaves_the_file(replace, path):
    inode = path.stat().st_ino
    replace("abort")
    assert path.stat().st_ino == inode


FULL = "mount -t tmpfs -o size=4k none etc; printf old >etc/file"
MOUNTS = {
    "a file": ("printf old >real; mount --bind real etc/file", errno.EBUSY, "mount its folder"),
    "read-only": ("mount --bind -o ro etc etc", errno.EROFS, "Read-only file system"),
    "full": (FULL, errno.ENOSPC, "No space left"),
}


@pytest.mark.parametrize("setup, code, cause", MOUNTS.values(), ids=MOUNTS)
def test_a_mount_that_forbids_it(top, path, setup, code, cause):
    script = f"{setup}; ./replace save etc/file new || echo $?; ls -A etc; cat etc/file"
    result = mounts.run(script, top)
    assert result.stdout.split() == [str(code), "file", "old"] and cause in result.stderr


def test_a_file_system_without_acls(top, path):
    script = """mount -t ramfs none etc; echo old >etc/file; chmod 604 etc/file
        ./replace save etc/file new; stat -c %a etc/file; cat etc/file"""
    result = mounts.run(script, top)
    assert result.stdout.split() == ["604", "new"], result.stderr
