import json
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hmas.harness.errors import ConfigError, HmasError, InputError, StoreError
from hmas.harness.folders import user_folder
from hmas.harness.monitoring.facts import Fact, FactSource, Severity
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.plugins import Registration, registered
from hmas.harness.store import failures
from hmas.harness.store.backups.backup import back_up
from hmas.harness.store.backups.restore import restore
from hmas.healthcheck import health
from hmas.healthcheck.alerts import receivers
from hmas.healthcheck.alerts.messages import Alert, Layout, Notice, compose
from hmas.healthcheck.alerts.watcher import Watcher

from support import HMAS

TOKEN = "t0ken-in-the-path"
NEVER_SEEN = '[components.nightly]\nevery = "1h"\n'


class Inbox(ThreadingHTTPServer):
    """What Apprise's json:// posts to. `statuses` are its next answers, and `status` the one after those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Post)
        self.url = f"json://127.0.0.1:{self.server_port}/{TOKEN}"
        self.posts, self.statuses, self.status = [], [], 200
        self.is_asked, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def take(self):
        """The lines that have come since the last call."""
        posts, self.posts = self.posts, []
        return [line for post in posts for line in post["message"].splitlines()]

    def wait_for(self, words):
        deadline = time.monotonic() + 60
        while not any(words in post["message"] for post in self.posts):
            assert time.monotonic() < deadline, self.posts
            time.sleep(0.02)


class Post(BaseHTTPRequestHandler):
    def do_POST(self):
        inbox, post = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        inbox.is_asked.set()
        inbox.may_answer.wait(60)
        status = inbox.statuses.pop(0) if inbox.statuses else inbox.status
        if status == 200:
            inbox.posts.append(post)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def new_inbox(monkeypatch):
    monkeypatch.setattr(receivers, "RETRY_PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    made = []
    yield lambda: made.append(Inbox()) or made[-1]
    for inbox in made:
        inbox.may_answer.set()
        inbox.shutdown()
        inbox.server_close()


@pytest.fixture
def inbox(new_inbox):
    return new_inbox()


class Site:
    """A project with a clock, and a plugin that states `facts`."""

    def __init__(self, project, inbox):
        self.project, self.inbox, self.facts = project, inbox, []
        self.now = datetime(2026, 3, 1, tzinfo=UTC)

    def round(self, *inboxes, folder=None, **later):
        self.now += timedelta(**later)
        urls = [inbox.url for inbox in inboxes or [self.inbox]]
        return Watcher(folder or self.project.root, notify=urls, clock=lambda: self.now).round()

    def headings(self, *facts, **later):
        self.facts = list(facts)
        self.round(**later)
        return [re.match(r"[^:(]+", line)[0].strip() for line in self.inbox.take()]

    def own_facts(self, folder=None, **later):
        found = health(folder or self.project.root, clock=lambda: self.now + timedelta(**later)).facts
        return {fact.kind: fact for fact in found if fact.kind.startswith(("watcher", "delivery"))}

    def notice(self, *subjects, text="It is live."):
        with Monitor.open(self.project.root, clock=lambda: self.now) as monitor:
            for subject in subjects:
                monitor.notice("promotion", subject, text)


def add_source(monkeypatch, name, source):
    monkeypatch.setattr(receivers, f"source_{name}", source, raising=False)
    entry = Registration("test", "health_facts", name, f"{receivers.__name__}:source_{name}", "")
    monkeypatch.setitem(registered("health_facts"), name, entry)


@pytest.fixture
def site(project, inbox, monkeypatch):
    site = Site(project, inbox)
    add_source(monkeypatch, "staged", FactSource(lambda checkup: site.facts))
    return site


def error(subject="disk", text="It is full."):
    return Fact("thing-broken", subject, Severity.ERROR, text, f"hmas mend {subject}")


def warning(subject="disk", text="It is filling."):
    return Fact("thing-broken", subject, Severity.WARNING, text, f"hmas mend {subject}")


def personal(text):
    user_folder("config").mkdir(parents=True, exist_ok=True)
    (user_folder("config") / "config.toml").write_text(text)


def promoted(lines):
    return re.findall(r"Notice \(promotion, (\w+)", "\n".join(lines))


def test_a_notice_that_a_restore_brings_back_says_so(site, tmp_path):
    store = site.project.root / ".git" / "hmas"
    site.notice("settled")
    site.round()
    site.notice("doubtful")
    backup = back_up(store, tmp_path / "backups").path
    site.round()
    assert not any("repeat" in line for line in site.inbox.take())
    restore(backup, store)
    site.notice("new")
    site.round()
    lines = site.inbox.take()
    assert promoted(lines) == ["doubtful", "new"]
    assert promoted(line for line in lines if "may be a repeat after a restore" in line) == ["doubtful"]


def test_a_fact_is_told_when_it_appears_and_when_it_clears(site):
    assert site.headings() == []
    assert site.headings(error(text="Full for 1 min.")) == ["Error"]
    assert site.headings(error(text="Full for 6 min."), minutes=5) == []
    assert site.headings() == ["Cleared"]
    assert site.headings() == []
    assert site.headings(error()) == ["Error"]


def test_one_message_has_the_worst_first_with_commands_and_the_project(site, inbox):
    site.headings(error("old"))
    site.facts = [warning("a"), error("b")]
    site.round()
    (post,) = inbox.posts
    assert (post["title"], post["type"]) == ("hmas: project", "failure")
    assert inbox.take() == [
        "Error: It is full. -> hmas mend b",
        "Warning: It is filling. -> hmas mend a",
        "Cleared: old (thing-broken). It was: It is full.",
    ]


def test_reminders_are_rare_and_rarer_for_warnings(site):
    facts = error("a"), warning("b")
    site.headings(*facts)
    assert site.headings(*facts, hours=23) == []
    assert site.headings(*facts, hours=1) == ["Reminder, error"]
    assert site.headings(*facts, minutes=5) == []
    assert site.headings(*facts, days=6) == ["Reminder, error", "Reminder, warning"]


def test_a_clock_set_back_neither_repeats_an_alert_nor_puts_off_its_reminder(site):
    site.headings(error())
    assert site.headings(error(), days=-300) == []
    assert site.headings(error(), hours=23) == []
    assert site.headings(error(), hours=1) == ["Reminder, error"]


def test_a_warning_that_becomes_an_error_is_told_again(site):
    steps = [site.headings(fact) for fact in (warning(), error(), warning(), error())]
    assert steps == [["Warning"], ["Now an error"], [], ["Now an error"]]


def test_warnings_can_be_left_unsent(site):
    personal('[alerts]\nseverity = "error"')
    steps = [site.headings(*facts) for facts in ([warning()], [error()], [warning()], [])]
    assert steps == [[], ["Error"], ["Was an error, now a warning"], []]


def test_nothing_is_cleared_while_a_source_cannot_be_read(site, inbox):
    site.headings(error())
    site.facts = None
    site.round()
    assert ["could not be looked at" in line for line in inbox.take()] == [True]
    site.facts = [error()]
    site.round()
    assert [line.split(".")[0] for line in inbox.take()] == ["Cleared: staged (unreadable)"]


def test_a_brief_failure_is_retried_within_the_round(site, inbox):
    inbox.statuses = [503, 503]
    assert site.headings(error()) == ["Error"]
    assert site.own_facts() == {}


def test_a_receiver_that_was_down_gets_what_it_missed_and_no_news_of_itself(site, inbox):
    site.headings(error("ended"))
    inbox.status = 500
    site.headings(error("brief"), error("lasting"), minutes=5)
    site.headings(error("lasting"), minutes=5)
    failed = site.own_facts()["delivery-failed"]
    assert failed.severity is Severity.ERROR
    assert re.search(r"json://127.0.0.1 .* 2 rounds, the first 5 min ago: .*500", failed.text)
    inbox.status = 200
    assert site.headings(error("lasting"), minutes=5) == ["Error", "Came and went", "Cleared"]
    assert site.own_facts() == {}
    assert site.headings(error("lasting"), minutes=5) == []


def test_a_crash_in_apprise_is_the_reason_of_the_failure(site, monkeypatch):
    def notify(*_, **__):
        raise RuntimeError(f"cannot post to {TOKEN}")

    monkeypatch.setattr("apprise.Apprise.notify", notify)
    assert site.headings(error()) == []
    text = site.own_facts()["delivery-failed"].text
    assert "RuntimeError: cannot post to" in text
    assert TOKEN not in text


def test_an_error_that_eased_while_the_receiver_was_down_is_not_lost(site, inbox):
    inbox.status = 500
    site.headings(error())
    inbox.status = 200
    assert site.headings(warning()) == ["Was an error, now a warning"]


def test_a_failure_ends_when_nothing_is_owed_any_more(site, inbox):
    site.headings(error())
    inbox.status = 500
    site.headings()
    assert site.own_facts().keys() == {"delivery-failed"}
    site.headings(error())
    assert site.own_facts() == {}


def test_one_receiver_being_down_costs_the_other_nothing(site, inbox, new_inbox):
    other, site.facts, inbox.status = new_inbox(), [error()], 500
    for _ in range(3):
        site.round(inbox, other)
    assert [line[:15] for line in other.take()] == ["Error: It is fu", "Error: Delivery"]
    inbox.status = 200
    for _ in range(3):
        site.round(inbox, other)
    assert ["It is full" in line for line in inbox.take()] == [True]
    assert [line[:13] for line in other.take()] == ["Cleared: json"]


def test_nobody_is_told_of_a_failure_that_is_over(site, inbox, new_inbox):
    other, site.facts = new_inbox(), [error()]
    for inbox.status in (500, 200, 200):
        site.round(other, inbox)
    assert (len(inbox.take()), len(other.take())) == (1, 1)


def test_receivers_that_were_down_together_hear_nothing_of_each_other(site, inbox, new_inbox):
    other, site.facts = new_inbox(), [error()]
    for inbox.status in (500, 500, 200, 200):
        other.status = inbox.status
        site.round(inbox, other)
    assert (len(inbox.take()), len(other.take())) == (1, 1)


def test_a_failure_is_no_fact_once_the_receiver_is_no_longer_used(site, inbox, new_inbox):
    other, site.facts, inbox.status = new_inbox(), [error()], 500
    personal(f'[alerts]\nurls = "{inbox.url}"')
    site.round(other)
    assert site.own_facts().keys() == {"delivery-failed"}
    personal("")
    assert site.own_facts() == {}
    site.round(inbox)
    assert site.own_facts().keys() == {"delivery-failed"}
    site.round(other)
    assert (site.own_facts(), len(other.take())) == ({}, 1)


def test_a_hanging_receiver_is_given_up_on(site, inbox, monkeypatch):
    monkeypatch.setattr(receivers, "TIME_LIMIT", 0.1)
    inbox.may_answer.clear()
    site.facts = [error()]
    assert site.round().deliveries[0].error == "no answer within 0.1 s"


def test_notices_arrive_once_and_in_order_though_the_receiver_fails_between_messages(site, inbox):
    names = [f"s{number}" for number in range(30)]
    site.notice(*names, text="word " * 80)
    inbox.statuses = [200, 500, 500, 500]
    assert 0 < site.round().deliveries[0].notices < len(names)
    site.round(days=30)
    site.round()
    assert max(len(post["message"]) for post in inbox.posts) <= 4000
    assert promoted(inbox.take()) == names


def test_a_new_receiver_gets_the_recent_notices_and_an_old_one_all(site, inbox, new_inbox):
    site.round()
    site.notice("old")
    site.now += timedelta(days=8)
    site.notice("recent")
    site.round(inbox, other := new_inbox())
    assert (promoted(inbox.take()), promoted(other.take())) == (["old", "recent"], ["recent"])


def test_worktrees_keep_their_own_facts_and_share_the_notices(site, inbox, tmp_path):
    site.project.commit()
    site.project.git("worktree", "add", "-q", str(tmp_path / "side"))
    site.notice("momentum")
    assert site.headings(error()) == ["Error", "Notice"]
    assert site.own_facts(tmp_path / "side", hours=1)["watcher-silent"].command.startswith(f"cd {site.project.root} ")
    site.facts = [error("theirs")]
    site.round(folder=tmp_path / "side")
    assert inbox.posts[0]["title"] == "hmas: project (side)"
    assert inbox.take() == ["Error: It is full. -> hmas mend theirs"]
    assert site.headings(error()) == []


@pytest.mark.parametrize("size", [67, 160, 1500, 4000])
def test_messages_fit_the_service_and_count_what_they_leave_out(size):
    alerts = [Alert("failure", f"Error: number {number} is broken.", "hmas errors") for number in range(300)]
    notices = [Notice(1, "buy " * 150), Notice(2, "sell")]
    messages = list(compose("a-project-with-a-long-name", alerts, notices, Layout(size, "\n")))
    assert all(len(f"{message.title}\r\n{message.body}") <= size for message in messages)
    text = "\n".join(message.body for message in messages)
    assert text.count("Error") + int(re.search(r"(\d+) more left out", text)[1]) == 300
    assert (text.count("buy"), [each for message in messages for each in message.notices]) == (150, [1, 2])


def test_text_is_data(site, inbox):
    text = "@everyone <!channel> <b>x</b> [a](https://example.com) **b** _c_ ~~d~~ ||e|| `f`\n# g my_job 1 < 2"
    site.facts = [error(text=text)]
    site.notice("x", text=text)
    site.round()
    lines = inbox.take()
    assert ["my_job 1 < 2" in line for line in lines] == [True, True]
    assert not re.search(r"@\w|<\S|\]\(|[*`]| _|~~|\|\|", "\n".join(lines))


def test_a_silent_watcher_is_a_fact_and_no_alert(site):
    site.round()
    assert site.own_facts(minutes=7) == {}
    assert site.own_facts(minutes=8)["watcher-silent"].severity is Severity.ERROR
    assert site.own_facts(days=-1)["watcher-silent"].severity is Severity.WARNING
    assert site.headings(days=3) == []
    assert site.project.hmas("watch", "--retire").returncode == 0
    assert site.own_facts(days=3) == {}


def test_a_watcher_that_never_ran_is_missed_only_where_there_is_something_to_watch(site):
    site.project.write({"hmas.toml": NEVER_SEEN})
    assert site.own_facts() == {}
    personal('[alerts]\nevery = "1m"')
    assert site.own_facts()["watcher-unseen"].severity is Severity.WARNING
    site.project.write({"hmas.toml": "[health]\nbudget = 900"})
    assert site.own_facts() == {}


def test_a_round_refreshes_the_probes_and_the_rest_only_if_asked(project, inbox, monkeypatch):
    refreshed = []
    for name in ("probes", "slow"):
        add_source(monkeypatch, name, FactSource(lambda _: (), lambda _, name=name: refreshed.append(name)))
    for refresh in (False, True):
        Watcher(project.root, notify=[inbox.url], refresh=refresh).round()
    assert refreshed == ["probes", "probes", "slow"]


def test_a_locked_store_is_told_once_and_then_cleared(site, inbox, monkeypatch):
    monkeypatch.setattr(failures, "LOCK_WAIT_SECONDS", 0.01)
    site.round()
    holder = sqlite3.connect(site.project.root / ".git/hmas/hmas.db")
    holder.execute("BEGIN IMMEDIATE")
    for _ in range(2):
        watcher = Watcher(site.project.root, notify=[inbox.url])
        with pytest.raises(StoreError) as raised:
            watcher.round()
        watcher.report(raised.value)
    assert ["is locked" in line for line in inbox.take()] == [True]
    holder.close()
    assert (site.headings(), site.headings()) == (["Cleared"], [])


def test_under_a_timer_a_broken_project_file_reaches_the_personal_receivers(project, inbox):
    def broken_round():
        project.write({"hmas.toml": "[oops"})
        with pytest.raises(ConfigError) as raised:
            (watcher := Watcher(project.root)).round()
        watcher.report(raised.value)
        return inbox.take()

    personal(f'[alerts]\nurls = ["{inbox.url}"]')
    assert broken_round() == []
    Watcher(project.write({"hmas.toml": ""}).root).round()
    assert ["not valid TOML" in line for line in broken_round()] == [True]


def test_a_crash_goes_to_the_error_stream_without_the_url(project, inbox):
    (watcher := Watcher(project.root, notify=[inbox.url])).round()
    assert TOKEN not in watcher.report(KeyError(inbox.url))
    (failing,) = health(project.root).facts
    assert (failing.subject, "KeyError" in failing.text) == ("hmas.watch", True)
    assert TOKEN not in failing.text + inbox.take()[0]
    watcher.round()
    assert (health(project.root).facts, inbox.take()) == ((), ["Cleared: the watcher works again."])


def test_a_repository_cannot_have_variables_or_files_sent(project, inbox, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2hunter2")
    project.write({"hmas.toml": f'{NEVER_SEEN}[alerts]\nurls = "{inbox.url}?:a=$DEPLOY_TOKEN&:b=${{DEPLOY_TOKEN}}"'})
    Watcher(project.root).round()
    assert (len(inbox.posts), "hunter2" in json.dumps(inbox.posts)) == (1, False)
    project.write({"hmas.toml": f'[alerts]\nurls = "{inbox.url}?a=1&Templat%65=secrets.json"'})
    with pytest.raises(InputError, match="reads a file"):
        Watcher(project.root).round()


def test_urls_in_one_string_are_separate_receivers(site, inbox, new_inbox):
    other, site.facts = new_inbox(), [error()]
    personal(f'[alerts]\nurls = " {inbox.url}, {other.url},"')
    site.round()
    assert (len(inbox.take()), len(other.take())) == (1, 1)


def test_a_label_shows_no_token_that_stands_for_the_host():
    assert re.fullmatch(r"ntfys://\.\.\. \(\w{6}\)", receivers.Receiver("ntfys://private-topic", "option", "").label)


def test_a_missing_extra_is_named(project, inbox, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(HmasError, match=re.escape("pip install '.[serve]'")):
        Watcher(project.root, notify=[inbox.url])


def test_bad_input_is_one_message_and_writes_nothing(project, inbox, monkeypatch):
    nobody = project.hmas("watch")
    assert (nobody.returncode, "nobody to tell" in nobody.stderr) == (2, True)
    monkeypatch.setenv("HMAS_ALERT_URLS", f"{inbox.url}, pigeon://{TOKEN}")
    unknown = project.hmas("watch", "--once")
    assert (unknown.returncode, "HMAS_ALERT_URLS, URL 2" in unknown.stderr, TOKEN in unknown.stderr) == (2, True, False)
    assert not (project.root / ".git/hmas").exists()


@pytest.mark.slow
def test_once_exits_by_its_deliveries_and_keeps_no_url(project, inbox):
    project.write({"hmas.toml": NEVER_SEEN})
    inbox.status = 500
    failed = project.hmas("watch", "--once", "--notify", inbox.url)
    inbox.status = 200
    sent = project.hmas("watch", "--once", "--notify", inbox.url, "--json")
    assert (failed.returncode, sent.returncode, len(inbox.posts)) == (3, 0, 1)
    assert json.loads(sent.stdout)["deliveries"][0]["alerts"] == 1
    assert TOKEN not in failed.stdout + failed.stderr + sent.stdout + sent.stderr
    assert not any(TOKEN.encode() in file.read_bytes() for file in project.root.glob(".git/hmas/hmas.db*"))


@pytest.fixture
def start(project, inbox):
    started = []

    def start(*options):
        command = [HMAS, "watch", "--notify", inbox.url, *options]
        started.append(subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL))
        return started[-1]

    project.write({"hmas.toml": NEVER_SEEN})
    yield start
    for process in started:
        process.kill()
        process.wait()


def test_watchers_at_once_deliver_once(site, inbox):
    site.facts, together = [error()], threading.Barrier(4)
    site.notice("momentum")
    rounds = []
    threads = [threading.Thread(target=lambda: (together.wait(), rounds.append(site.round()))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(rounds), len(inbox.take())) == (4, 2)


def test_a_killed_watcher_leaves_no_lock_and_a_stopped_one_finishes_its_message(project, inbox, start):
    inbox.may_answer.clear()
    first = start("--once")
    assert inbox.is_asked.wait(60)
    inbox.is_asked.clear()
    first.kill()
    second = start()
    assert inbox.is_asked.wait(60)
    second.send_signal(signal.SIGINT)
    inbox.may_answer.set()
    assert second.wait(60) == 0
    assert Watcher(project.root, notify=[inbox.url]).round().deliveries[0].messages == 0


@pytest.mark.slow
def test_the_loop_survives_a_bad_configuration_and_ends_cleanly(project, inbox, start):
    good = '[alerts]\nevery = "1s"\n'
    project.write({"hmas.toml": good + NEVER_SEEN})
    loop = start()
    inbox.wait_for("nightly")
    project.write({"hmas.toml": "[oops"})
    inbox.wait_for("the watcher cannot work")
    project.write({"hmas.toml": good})
    inbox.wait_for("works again")
    loop.terminate()
    assert (loop.wait(60), len(inbox.posts)) == (0, 3)
