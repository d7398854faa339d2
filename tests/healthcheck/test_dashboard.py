import html
import json
import re
import shutil
import signal
import subprocess
from dataclasses import replace

import httpx
import pytest

from hmas.harness import Monitor
from hmas.harness.plugins import registered
from hmas.harness.store.store import Store
from hmas.healthcheck.dashboard import health
from hmas.healthcheck.dashboard.site import menu

from support import HMAS, hmas
from support.dashboard import served
from support.installs import everything
from support.releases import STORES, unpacked
from support.rules import answer

HOSTILE = "<script>alert(1)</script>\"'><img src=x onerror=alert(1)>{{7*7}}\u202e"


@pytest.fixture
def full(tmp_path):
    return unpacked(STORES[-1], tmp_path)


def get(url, **how):
    return httpx.get(url, trust_env=False, **how)


def links(text):
    return [html.unescape(each) for each in re.findall(r'<a [^>]*href="([^"]+)"', text)]


def test_an_empty_page_says_what_to_run_and_makes_no_store(project):
    with served(project.root) as url:
        for name in menu():
            assert re.search(r'class="empty">.*<code>(echo|hmas) ', get(url + name).text), name
    assert not (project.root / ".git/hmas").exists()


def test_a_claim_stands_beside_its_evidence(full):
    with served(full.root) as url:
        row = next(each for each in get(f"{url}reports?id=1").text.split("<tr>") if "tests pass</small>" in each)
    assert all(words in row for words in ("refuted", "All tests pass", "test_mean", "-m pytest"))


def test_the_list_of_reports_has_their_first_lines_and_no_empty_column(project):
    project.write({"a.py": ""}).commit()
    project.verify("Created `b.py`.\nMore words.")
    with served(project.root) as url:
        page = get(f"{url}reports").text
        assert (re.findall('<th scope="col">(.+?)<', page), "Created" in page) == (
            ["Record", "Verdict", "Report"],
            True,
        )
        project.hmas("store", "purge", *(file.name for file in (project.root / ".git/hmas/artifacts").iterdir()))
        assert "(details removed)" in get(f"{url}reports").text
    assert [fact["command"] for fact in answer(project, "health")["facts"]] == ["hmas log"]


def test_being_outside_a_repository_is_said(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    with served(outside) as url:
        assert "not in a git repository" in get(url).text
    assert "not in a git repository" in hmas("health", cwd=outside).stdout


def test_a_fresh_clone_shows_its_findings_and_proofs(full):
    shutil.rmtree(full.root / ".git/hmas")
    with served(full.root) as url:
        assert all(words in get(f"{url}invariants").text for words in ("The mean is floored", ">closed<", ">proven<"))
    assert "name is empty" in full.hmas("dashboard", "--export", "").stderr


def test_every_number_in_a_table_is_a_link_and_nothing_is_written(full):
    before = everything(full.root)
    with served(full.root) as url:
        pages = {name: get(url + name) for name in menu()}
        assert httpx.post(url, trust_env=False).status_code == 501
    assert [name for name, page in pages.items() if page.status_code != 200 or 'class="empty"' in page.text] == []
    numbers = re.findall(r'<td class="number"[^>]*>(.+?)</td>', "".join(page.text for page in pages.values()))
    assert len(numbers) > 100
    assert [each for each in numbers if not each.startswith("<a ")] == []
    assert everything(full.root) == before


def test_long_lists_are_paged_with_no_row_lost_or_doubled(project):
    with Store.open(project.root / ".git/hmas") as store:
        store.append_all(("beats", {"name": "ab"[number % 2], "event": "ok"}, {}) for number in range(240))
    seen, address = [], "/records?table=beats&where.name=a"
    with served(project.root) as url:
        while address:
            page = get(url.rstrip("/") + address).text
            seen += map(int, re.findall(r">#(\d+)<", page))
            address = next((html.unescape(each) for each in re.findall(r'rel="next" href="([^"]+)"', page)), None)
    assert seen == list(range(239, 0, -2))


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example:80", "0.0.0.0", ""])
def test_a_foreign_host_is_refused(full, host):
    with served(full.root) as url:
        assert [get(url + path, headers={"Host": host}).status_code for path in ("", ".head")] == [403, 403]


@pytest.mark.parametrize(
    "path",
    [
        *("nothing", "..%2f..%2fetc/passwd", "reports?id=x", "reports?id=" + "9" * 30, "record?table=beats"),
        *(
            "records?table=sqlite_master",
            "records?table=beats&where.1=1",
            "records?table=beats%60;--",
            "trades?proposal=7",
        ),
    ],
)
def test_a_wrong_address_is_not_found(full, path):
    with served(full.root) as url:
        assert get(url + path).status_code == 404


def test_hostile_text_stays_text(project, tmp_path):
    project.write({"a.py": ""}).commit()
    project.hmas(
        "verify", "-", "--author", HOSTILE, "--task", HOSTILE, stdin=f"Added `{HOSTILE}.py`. All tests pass {HOSTILE}"
    )
    with Monitor.open(project.root) as monitor:
        monitor.error("job", HOSTILE), monitor.notice("order", HOSTILE, HOSTILE)
    assert answer(project, "dashboard", "--export", tmp_path / "site")["problems"] == []
    pages = "".join(file.read_text() for file in (tmp_path / "site").glob("*.html"))
    assert ("&lt;script&gt;" in pages, re.findall("<script|<img|\u202e", pages)) == (True, [])


@pytest.mark.slow
def test_an_export_has_no_dead_link_and_replaces_only_its_own_files(full, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "index.html").write_text("mine")
    assert "would be lost" in full.hmas("dashboard", "--export", site).stderr
    (site / "index.html").rename(site / "mine.html")
    for most in (300, 40):
        done = answer(full, "dashboard", "--export", site, "--limit", most)
        files = {file.name: file.read_text() for file in site.glob("*.html")}
        assert (done["pages"], done["left_out"] > 0, len(files), files["mine.html"]) == (most, True, most + 1, "mine")
        assert {link for text in files.values() for link in links(text)} <= files.keys()


def test_a_broken_page_or_configuration_says_so_and_the_rest_go_on(full, monkeypatch):
    monkeypatch.setattr(health, "page", replace(registered("pages")["health"].load(), sections=lambda visit: 1 / 0))
    with served(full.root) as url:
        assert ((page := get(url)).status_code, "ZeroDivisionError" in page.text, get(f"{url}reports").status_code) == (
            500,
            True,
            200,
        )
        full.write({"hmas.toml": "nonsense = 1"})
        assert "needs mending" in get(f"{url}reports").text


def test_the_command_serves_until_it_is_interrupted(project):
    with subprocess.Popen(
        [HMAS, "dashboard", "--port", "0", "--json"], cwd=project.root, stdout=subprocess.PIPE
    ) as server:
        url = json.loads(server.stdout.readline())["url"]
        assert get(url).status_code == 200
        assert "--port" in project.hmas("dashboard", "--port", url.split(":")[2].strip("/")).stderr
        server.send_signal(signal.SIGINT)
    assert server.returncode == 0
