"""Each page in headless Chromium. The folder of screenshots is printed with `-s`, for a person to look at."""

import io
import shutil

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect, sync_playwright

from hmas.healthcheck.dashboard.site import menu

from support.dashboard import served
from support.releases import STORES, unpacked

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DETAILS = ("reports?id=1", "trades?proposal=1", "campaigns?run=1", "record?table=decisions&id=1", "records?table=calls")

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


@pytest.fixture
def page():
    """Any error in its console fails the test, and so does a request to another host."""
    with sync_playwright() as playwright:
        browser, problems = playwright.chromium.launch(executable_path=CHROMIUM), []
        page = browser.new_page()
        page.on("console", lambda message: problems.extend([message.text] * (message.type in ("error", "warning"))))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request",
            lambda request: problems.extend(
                [request.url] * (not request.url.startswith(("http://127.0.0.1", "file:")))
            ),
        )
        yield page
        browser.close()
    assert problems == []


@pytest.mark.parametrize("is_full", [False, True], ids=["empty", "full"])
def test_every_page_in_light_and_dark_and_on_a_phone(page, project, tmp_path, is_full):
    print(tmp_path)
    with served((unpacked(STORES[-1], tmp_path) if is_full else project).root) as url:
        for number, address in enumerate((*menu(), *DETAILS * is_full)):
            for scheme, width in (("light", 1280), ("dark", 375)):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size({"width": width, "height": 800})
                assert page.goto(url + address).ok
                assert page.locator(".empty").count() == (not is_full), address
                assert page.evaluate("document.documentElement.scrollWidth") <= width, address
                shot = ImageStat.Stat(
                    Image.open(io.BytesIO(page.screenshot(path=tmp_path / f"{number}-{scheme}.png"))).convert("L")
                )
                assert (shot.mean[0] > 128, shot.stddev[0] > 5) == (scheme == "light", True), address
        page.goto("about:blank")


def test_a_result_appears_with_no_reload_and_leads_to_its_record(page, project):
    project.write({"a.py": ""}).commit()
    with served(project.root) as url:
        page.goto(f"{url}reports")
        page.evaluate("window.wasNotReloaded = true")
        project.verify("Added `b.py`.")
        expect(page.get_by_role("link", name="#1", exact=True)).to_be_visible(timeout=30_000)
        assert page.evaluate("window.wasNotReloaded")
        for heading in ("Claims", "verifications #1"):
            page.get_by_role("link", name="#1", exact=True).click()
            expect(page.get_by_role("heading", name=heading)).to_be_visible()
        page.goto("about:blank")


def test_an_export_works_from_files(page, tmp_path):
    unpacked(STORES[-1], tmp_path).hmas("dashboard", "--export", tmp_path / "site", "--limit", 200)
    page.goto((tmp_path / "site/index.html").as_uri())
    page.get_by_role("link", name="Strategies").click()
    expect(page.get_by_role("img", name="Forward equity")).to_be_visible()
