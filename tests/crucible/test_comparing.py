import json
import random

import pytest

from hmas.crucible import Rule, compare
from hmas.harness.errors import InputError


def table(rows, heading="task,model,passed"):
    return "\n".join([heading, *(",".join(map(str, row)) for row in rows)]) + "\n"


ROWS = [(n, model, int(n % step > 0)) for n in range(200) for model, step in (("old", 2), ("new", 4), ("same", 2))]


def compared(tmp_path, text, challengers=("new",), **rule):
    (file := tmp_path / "results.csv").write_text(text)
    return compare([file], incumbent="old", challengers=challengers, rule=Rule(**rule))


def test_m4_one_command_pairs_by_task_and_gives_gap_interval_and_decision(project):
    project.write({"results.csv": table(random.Random(0).sample(ROWS, len(ROWS)))})
    for incumbent, challenger, status, gap in (
        ("old", "new", 0, 0.25),
        ("new", "old", 1, -0.25),
        ("old", "same", 3, 0),
    ):
        done = project.hmas(
            "crucible", "compare", "results.csv", "--incumbent", incumbent, "--challenger", challenger, "--json"
        )
        (found,) = json.loads(done.stdout)["comparisons"]
        assert (done.returncode, found["gap"], found["tasks_used"] < 100) == (status, gap, status != 3)
        assert found["interval"][0] < gap < found["interval"][1]
    assert project.hmas("crucible", "report", "1").stdout.startswith("PROMOTE")


def test_the_seed_changes_only_how_many_tasks_it_took(tmp_path):
    found = [compared(tmp_path, table(ROWS), seed=seed).comparisons[0] for seed in range(5)]
    assert len({(each.decision, each.gap, each.interval) for each in found}) == 1
    assert len({each.tasks_used for each in found}) > 1


def test_tasks_that_one_side_lacks_are_missing_data(tmp_path):
    text = table(row for row in ROWS if row[1] != "new" or row[0] < 150)
    bakeoff = compared(tmp_path, text)
    assert (bakeoff.comparisons[0].decision, bakeoff.comparisons[0].tasks_missing) == ("undecided", 50)
    assert "new has no result for 50 tasks" in bakeoff.warnings[0]
    assert compared(tmp_path, text, max_missing=0.25).comparisons[0].decision == "promote"


def test_clusters_count_once(tmp_path):
    text = table(((*row, row[0] // 50) for row in ROWS), "task,model,passed,cluster")
    assert compared(tmp_path, text).comparisons[0].decision == "undecided"


def test_many_small_clusters_do_not_outweigh_a_lower_score(tmp_path):
    rows = [(n, model, int((n < 15) == (model == "new")), min(n, 15)) for n in range(99) for model in ("old", "new")]
    assert compared(tmp_path, table(rows, "task,model,passed,cluster")).comparisons[0].decision == "undecided"
    with pytest.raises(InputError, match="Name it `cluster`"):
        compared(tmp_path, table(rows, "task,model,passed,Clusters"))


def test_a_page_does_not_replace_the_results(project):
    line = "crucible compare r.csv --incumbent old --challenger new --html r.csv"
    assert project.write({"r.csv": table(ROWS)}).hmas(*line.split()).returncode == 2
    assert (project.root / "r.csv").read_text() == table(ROWS)


def test_several_challengers_share_alpha(tmp_path):
    assert [each.level for each in compared(tmp_path, table(ROWS), ["new", "same"]).comparisons] == [0.025] * 2
    with pytest.raises(InputError, match="challenger too"):
        compared(tmp_path, table(ROWS), ["OLD"])
