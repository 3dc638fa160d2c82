"""The credentials file is followed while the daemon runs."""

import pytest

from server_client import basic

GUEST, ADMIN = "guest:to view", "admin:to tune"
USERS = f"view {GUEST}\ntune {ADMIN}\n"


def role(site, secret):
    answer = site.get("/api/status", basic(secret))
    return answer.json["role"] if answer.status == 200 else None


def await_role(site, secret, wanted):
    site.wait(lambda: role(site, secret) == wanted, f"{secret} to have the role {wanted}")


@pytest.fixture
def served(site):
    site.users(USERS)
    site.login = basic(ADMIN)
    return site.serve()


def test_a_removed_user_is_out_and_unsaved_tuning_stays(served):
    served.tune(0, {"value": 3})
    served.login = basic(GUEST)
    viewer = served.watch()
    viewer.part()

    served.users(f"tune {ADMIN}\nview new:user\n")
    viewer.await_end()
    assert [role(served, secret) for secret in (GUEST, ADMIN, "new:user")] == [None, "tune", "view"]
    assert served.get("/api/status", basic(ADMIN)).json["unsaved"]


def test_a_connection_outlasts_a_change_of_the_users_and_is_checked_anew(served):
    connections = {secret: served.connect() for secret in (GUEST, ADMIN)}

    def statuses():
        return [
            connection.send("GET", "/api/status", headers=basic(secret)).answer().status
            for secret, connection in connections.items()
        ]

    assert statuses() == [200, 200]
    served.users(f"tune {ADMIN}\n")
    await_role(served, GUEST, None)
    assert statuses() == [401, 200]


def test_a_user_is_removed_while_the_config_is_wrong(served):
    served.reload("cameras = (")
    served.users(f"tune {ADMIN}\n")
    await_role(served, GUEST, None)


def test_a_typo_is_reported_adds_nobody_and_keeps_nobody_who_is_removed(served):
    served.users(f"tnue {ADMIN}\nview new:user\n")
    assert "users, line 1" in served.status("config rejected")
    assert [role(served, secret) for secret in (GUEST, ADMIN, "new:user")] == [None, "tune", None]
    assert "line 1" in served.get("/api/status").json["rejected"]
    assert b"camchain_config_rejected 1" in served.get("/metrics").body

    served.users(USERS)
    await_role(served, GUEST, "view")
    assert served.get("/api/status").json["rejected"] is None


@pytest.mark.parametrize(
    "line",
    ["veiw admin:new", f"// tune {ADMIN}", f"; tune {ADMIN}", f";{ADMIN}", "removed admin in May"],
)
def test_a_wrong_line_that_only_mentions_a_user_does_not_keep_them(served, line):
    served.users(f"view {GUEST}\n{line}\n")
    served.status("users, line 2")
    assert [role(served, secret) for secret in (GUEST, ADMIN)] == ["view", None]


def test_beside_a_typo_an_old_password_and_an_old_role_end(served):
    served.users(f"view guest:another\nview {ADMIN}\noops\n")
    await_role(served, GUEST, None)
    assert role(served, ADMIN) == "view"


@pytest.mark.parametrize("text", ["", "# nobody\n", None], ids=["empty", "comment", "deleted"])
def test_a_file_without_users_lets_nobody_in(served, text):
    served.users(text) if text is not None else (served.folder / "users").unlink()
    await_role(served, ADMIN, None)
    assert served.get("/api/status", {}).status == 401
    served.status("config rejected")


def test_a_comment_after_a_password_is_warned_of(site, camchain):
    site.users("view guest:a#b\ntune admin:pw # the boss\n")
    site.serve()
    [warning] = site.lines("warning")
    assert "the password of admin is the whole rest of its line" in warning and "pw" not in warning
    assert role(site, "admin:pw # the boss") == "tune"
    assert b"the password of admin" in camchain("check", "-c", site.config).stderr
