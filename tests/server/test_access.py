"""Who may view and tune, and the settings that say so."""

import socket

import pytest

from daemon_rig import config_text
from server_client import basic
from server_rig import PATTERN

GUEST, ADMIN = "guest:s3cret to view", "admin:s3cret:to tüne"
USERS = f"view {GUEST}\ntune {ADMIN}\n"
VIEWING = ["/", "/web/index.html", "/metrics", "/healthz", "/api/status", "/api/ops"]
VIEWING += ["/api/cameras", "/api/cameras/front", "/api/cameras/front/controls"]
VIEWING += ["/cameras/front/results.json"]
VIEWING += [f"/cameras/front/{route}" for route in ("snapshot.jpg", "stream.mjpg", "results")]
TUNING = [("PATCH", "/api/cameras/front/chain/0"), ("POST", "/api/save"), ("POST", "/api/revert")]
FRIEND = "https://friend.example"


def statuses(site, requests, headers):
    found = set()
    for method, path in requests:
        connection = site.connect().send(method, path, b"{}" * (method == "PATCH"), headers).begin()
        assert ("WWW-Authenticate" in connection.headers) == (connection.status == 401)
        found.add(connection.status)
        connection.close()
    return found


def rights(site, headers):
    """The one status that all routes for viewing give, and the one for tuning."""
    (viewing,) = statuses(site, [("GET", path) for path in VIEWING], headers)
    (tuning,) = statuses(site, TUNING, headers)
    return viewing, tuning


@pytest.mark.parametrize(
    "users, public, stranger, guest, admin",
    [
        (None, False, (200, 200), (200, 200), (200, 200)),
        (None, True, (200, 403), (200, 403), (200, 403)),
        (USERS, False, (401, 401), (200, 403), (200, 200)),
        (USERS, True, (200, 401), (200, 403), (200, 200)),
        (f"view {GUEST}", False, (401, 403), (200, 403), (401, 403)),
    ],
    ids=["open", "public", "users", "both", "no tuner"],
)
def test_the_table_of_rights(site, users, public, stranger, guest, admin):
    site.http["public"] = public
    if users:
        site.users(users)
    site.login = basic(GUEST)
    site.serve().await_state("streaming")

    assert rights(site, {}) == stranger
    assert rights(site, basic(GUEST)) == guest
    assert rights(site, basic(ADMIN)) == admin
    for headers, (_, tuning) in (({}, stranger), (basic(GUEST), guest)):
        controls = [("PATCH", "/api/cameras/front/controls")]
        assert statuses(site, controls, headers) == {400 if tuning == 200 else tuning}


def test_only_the_whole_secret_opens_and_none_is_shown(site):
    site.users(USERS)
    site.serve()
    wrong = [ADMIN[:-1], ADMIN + "x", ADMIN.upper(), "admin:", ":", "admin", "admin:" + "x" * 999]
    wrong += ["admin:" + GUEST.partition(":")[2]]
    for headers in [*map(basic, wrong), {"Authorization": "Basic !"}, {"Authorization": "x"}]:
        site.get("/api/status", headers).refused(401)
    site.get("/api/cameras/absent").refused(401)
    site.get("/api/login", basic(GUEST)).refused(401, "tune user")
    assert site.get("/api/status", basic(GUEST)).json["can_log_in"]

    site.users(f"{USERS}tune s3cret without a user\n")
    site.hang_up()
    assert "users, line 3" in site.get("/api/status", basic(ADMIN)).json["rejected"]
    assert "users" not in site.get("/api/status", basic(GUEST)).json["rejected"]
    for path in [*VIEWING[:-2], "/users", "/web/users"]:
        assert b"s3cret" not in site.get(path, basic(ADMIN)).body
    assert "s3cret" not in site.log + site.manager.status


def test_tuning_goes_on_while_the_credentials_file_has_an_error(site):
    site.users(USERS)
    site.login = basic(ADMIN)
    site.serve()
    site.users(USERS + "half written")
    site.status("users, line 3")
    assert site.tune(0, {"value": 5}).status == 200
    site.get("/api/status", {}).refused(401)


def test_a_removed_user_stops_watching(site):
    site.users(USERS)
    site.login = basic(GUEST)
    viewer = site.serve().watch()
    site.hang_up()
    viewer.fresh_parts(3)

    site.users(f"tune {ADMIN}")
    site.hang_up()
    viewer.await_end()
    site.get("/").refused(401)


def test_credentials_as_people_save_them(site):
    site.serve()
    for text in [
        USERS.rstrip(),
        "\ufeff" + USERS.replace("\n", "\r\n"),
        USERS.replace("\n", "\r"),
        f"# users\n\n  VIEW \t{GUEST}  \n\t# more\nTune\t{ADMIN}\n\n",
    ]:
        site.users(text)
        site.reload()
        assert site.get("/api/status", basic(GUEST)).json["role"] == "view", repr(text)
        status = site.get("/api/status", basic(ADMIN)).json
        assert (status["role"], status["rejected"]) == ("tune", None)


def test_host_must_be_ours(site):
    site.http["hosts"] = ["cameras.example"]
    site.serve().await_state("streaming")
    own = socket.gethostname()
    for host in ["LOCALHOST:1", "127.0.0.1", "[::1]:80", own, f"{own}.local", "Cameras.example:8"]:
        assert site.get("/", {"Host": host}).status == 200, host
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example:80"]:
        assert rights(site, {"Host": host, "Origin": f"http://{host}"}) == (403, 403)
        site.get("/", {"Host": host}).refused(403, "add the name to hosts")


def test_other_sites_are_refused_unless_configured(site):
    site.http["origins"] = [FRIEND]
    site.serve().await_state("streaming")
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    strangers = ["null", "http://localhost:1", "http://friend.example", f"{FRIEND}.other.example"]

    for headers in [
        *({"Origin": origin, "Referer": f"{FRIEND}/"} for origin in strangers),
        embedded,
        {**embedded, "Sec-Fetch-Site": "same-site"},
        {**embedded, "Sec-Fetch-Dest": "iframe", "Referer": f"{FRIEND}.other.example/"},
        {**link, "Origin": "http://other.example"},
    ]:
        assert rights(site, headers) == (403, 403), headers
        preflight = site.ask("OPTIONS", "/api/save", headers=headers)
        preflight.refused(403, "another site")
        assert "Access-Control-Allow-Origin" not in preflight.headers

    for headers in [{}, link, {"Origin": "http://localhost"}, {"Origin": "https://localhost"}]:
        answer = site.get("/", headers)
        assert answer.status == 200 and "Access-Control-Allow-Origin" not in answer.headers
        assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"

    for headers in [{"Origin": FRIEND}, {**embedded, "Referer": f"{FRIEND}/wall"}]:
        assert rights(site, headers) == (200, 200)
        answer = site.get("/cameras/front/snapshot.jpg", headers)
        assert answer.headers["Access-Control-Allow-Origin"] == FRIEND
        assert answer.headers["Cross-Origin-Resource-Policy"] == "cross-origin"


def test_another_sites_form_changes_nothing_even_without_an_origin(site):
    site.serve().tune(0, {"value": 1})
    links = [
        {"Referer": "http://other.example/form"},
        {"Referer": "http://localhost.other.example/"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ]
    for headers in links:
        site.ask("POST", "/api/revert", headers=headers).refused(403, "another site")
        assert site.get("/api/status", headers).json["unsaved"]
    own = {"Referer": "http://localhost/page"}
    assert not site.ask("POST", "/api/revert", headers=own).json["unsaved"]


def test_a_configured_site_still_needs_credentials(site):
    site.http["origins"] = [FRIEND]
    site.users(USERS)
    preflight = site.serve().ask("OPTIONS", "/api/save", headers={"Origin": FRIEND})
    assert preflight.status == 200 and "POST" in preflight.headers["Access-Control-Allow-Methods"]
    assert rights(site, {"Origin": FRIEND}) == (401, 401)


@pytest.fixture
def check(camchain, tmp_path):
    """What `camchain check`, which opens no socket, has against a config."""

    def run(http, users=USERS.encode(), **camera):
        cameras = ({"name": "front", "source": PATTERN, **camera},)
        group = "" if http is None else f"http = {config_text(http)};"
        (tmp_path / "users").write_bytes(users)
        (tmp_path / "conf").write_text(f"{group}\ncameras = {config_text(cameras)};")
        result = camchain("check", "-c", tmp_path / "conf")
        assert result.returncode in (0, 78) and b"s3cret" not in result.stdout + result.stderr
        return result.stderr.decode() if result.returncode else ""

    return run


def test_other_addresses_need_credentials_or_public(check):
    for listen in ("0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[::ffff:192.0.2.1]:80"):
        for more in ({}, {"public": False}):
            assert "conf:1: other machines can reach" in check({"listen": listen, **more})
        assert check({"listen": listen, "public": True}) == ""
        assert check({"listen": listen, "credentials": "users"}) == ""
    for listen in ("127.0.0.2:80", "[::1]:80", "8080", ":8080", "localhost:65535"):
        assert check({"listen": listen}) == ""


def test_mistakes_in_the_groups(check):
    for listen in ("", "127.0.0.1", "::1:80", "[::1]", "example.org:80", ":65536", ":-1", True):
        assert "must be an IP address and a port" in check({"listen": listen})
    for http, cause in [
        (True, "a group"),
        ({"lisen": "80"}, 'did you mean "listen"'),
        ({"max_viewers": 0}, "1..512"),
        ({"max_viewers": 513}, "1..512"),
        ({"public": "yes"}, "true or false"),
        ({"hosts": "a"}, "a list"),
        ({"hosts": ["a"] * 17}, "up to 16"),
        ({"hosts": ["a", "b:80"]}, "item 2 of hosts"),
        ({"origins": ["*"]}, "item 1 of origins"),
        ({"origins": [f"{FRIEND}/page"]}, "without paths"),
        ({"credentials": "absent"}, "No such file"),
        ({"credentials": "."}, "Is a directory"),
    ]:
        assert "conf:1: " in (message := check(http)) and cause in message
    for stream, cause in [({"quality": 0}, "1..100"), ({"width": 15}, "16..8192"), (1, "a group")]:
        assert cause in check({}, stream=stream)
    assert "http" in check(None, stream={"quality": 50})


def test_mistakes_in_the_credentials(check):
    for users, cause in [
        (b"", "names no user"),
        (b"# nobody\n", "names no user"),
        *((line, "line 1: a line must be") for line in (b"a:s3cret", b"tune a:", b"tune :s3cret")),
        (b"\r\n\rroot a:s3cret", "line 3: a line must be"),
        (b"view a:s3cret\ntune a:other", "line 2: this user is named twice"),
        (b"view a:" + b"x" * 254, "at most 255 bytes"),
        (b"".join(b"view u%d:s3cret\n" % n for n in range(33)), "at most 32 users"),
        (USERS.encode("utf-16"), "UTF-8"),
    ]:
        assert cause in check({"credentials": "users"}, users)
