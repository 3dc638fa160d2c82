import os
import pathlib
import shutil
import sys

import pytest

HERE = pathlib.Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parent / "daemon"), str(HERE.parent / "fake-device")]
pytest.register_assert_rewrite("browser_page", "browser_site", "daemon_rig")


def why_no_browser():
    from browser_page import missing_parts

    if missing := ", ".join(missing_parts()):
        return f"missing {missing}; `tools/setup browser` installs them, but not Ubuntu's snap"
    if pathlib.Path(shutil.which("chromium")).resolve().name == "snap":
        return "chromium is a snap, which its driver cannot start by that path"

    from selenium import __version__ as version

    if [int(part) for part in version.split(".")[:2]] < [4, 1]:
        return f"these tests need Selenium 4.1, and this is {version}"
    return None


@pytest.fixture(scope="session")
def browser():
    """One Chromium for all tests, which xdist_group keeps on one worker."""
    from browser_page import start_browser

    if reason := why_no_browser():
        give_up = pytest.fail if os.environ.get("CAMCHAIN_REQUIRE_BROWSER") else pytest.skip
        give_up(reason)
    with start_browser() as driver:
        yield driver


@pytest.fixture
def site(build, tmp_path):
    """A daemon to start, with an HTTP server."""
    from browser_site import Site

    with Site(build, tmp_path) as made:
        yield made


@pytest.fixture
def default_page(browser, site):
    """The browser's tab. A test fails if it leaves unexpected errors in the console."""
    from browser_page import Page

    made = Page(browser)
    yield made
    assert made.leave() == []


@pytest.fixture
def page(default_page):
    """The same for a user who has switched H.264 off, which saves starting encoders."""
    if not os.environ.get("CAMCHAIN_PAGE_VIDEO"):
        default_page.prepare('try { localStorage.setItem("camchain-video", "off"); } catch {}')
    return default_page
