"""Logs that the real Inspect, promptfoo and lm-eval wrote, and edits of them."""

import gzip
import json
import shutil
import tracemalloc
import zipfile
from collections import Counter
from pathlib import Path
from statistics import mean

import pytest

from hmas.crucible.results.inspect_archive import archive_records
from hmas.crucible.results.reading import read_results
from hmas.harness.errors import InputError

LOGS = Path(__file__).with_name("logs")


def read(*paths, metric=None):
    return read_results([LOGS / path for path in paths], metric=metric)


def of(found, name):
    model = found.model_named(name)
    return [result for result in found.results if result.model == model]


def average(results):
    return mean(result.score for result in results if result.score is not None)


def loaded(name):
    return json.loads((LOGS / name).read_text())


@pytest.fixture
def save(tmp_path):
    def save(name, *records):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return save


@pytest.fixture
def large():
    return loaded("inspect/large.json")


@pytest.mark.parametrize("name", ["inspect/small.eval", "inspect/retried.eval"])
def test_inspect_agrees_with_its_own_accuracy(name):
    _, header = next(archive_records(LOGS / name))
    assert average(read(name).results) == header["results"]["scores"][0]["metrics"]["accuracy"]["value"]


def test_m13_m14_outages_are_missing_and_a_models_own_limits_are_failures():
    found = read("inspect/small.eval", "inspect/large.json")
    outcomes = Counter((result.task, result.outcome, result.score) for result in of(found, "small"))
    expected = [("4", "missing", None), ("5", "timed_out", 0), ("6", "truncated", 0), ("9", "truncated", 0)]
    assert [outcomes[each] for each in expected] == [2] * 4
    assert Counter(result.task for result in of(found, "large")) == dict.fromkeys("123456789", 2)
    assert ("What is 1 + 1?", "It is 2") in {(result.input, result.answer) for result in found.results}
    reasons = {result.reason for result in found.results if result.outcome == "missing"}
    assert (reasons, found.notes) == ({"BadRequestError('Error code: 400 - scripted outage')"}, [])


def test_m13_time_spent_on_a_busy_server_is_not_the_models():
    found = read("inspect/limits.eval")
    assert {each.task: (each.score, each.cluster, each.cost) for each in found.results} == {
        "1": (1, "odd", pytest.approx(22e-6)),
        "2": (None, "even", None),
        "3": (0, "odd", pytest.approx(44e-6)),
    }
    assert "1 sample that Inspect gave credit reached a limit" in found.notes[0]


@pytest.mark.parametrize("name", ["inspect/graded.json", "inspect/old-graded.json"])
def test_several_scorers_need_a_metric_and_a_graders_fault_is_missing(name):
    with pytest.raises(InputError, match="'match', 'style/short', 'style/polite', 'model_graded_qa'"):
        read(name)
    with pytest.raises(InputError, match="no score called 'f1'"):
        read(name, metric="f1")
    expected = {"match": [1, 0, 1], "short": [1, 1, 1], "style/polite": [0.5] * 3, "model_graded_qa": [1, 1, None]}
    assert {metric: [each.score for each in read(name, metric=metric).results] for metric in expected} == expected


def test_a_scorer_that_always_failed_is_still_a_choice(large, save):
    for sample in large["samples"]:
        sample["scores"]["judge"] = {"value": float("nan"), "reason": "grader_failed"}
    with pytest.raises(InputError, match="several scores"):
        read(save("log.json", large))


@pytest.mark.parametrize(("value", "score"), [("N", 0), ("yes", 1), ("0.25", 0.25), (False, 0), (float("nan"), None)])
def test_inspects_values(large, save, value, score):
    large["samples"][0]["scores"]["match"]["value"] = value
    assert read(save("log.json", large)).results[0].score == score


@pytest.mark.parametrize("value", [7, -0.5, "good", [1, 0]])
def test_a_score_off_the_scale_is_refused(large, save, value):
    large["samples"][0]["scores"]["match"]["value"] = value
    with pytest.raises(InputError, match=r"sample 1: its match is .* from 0 to 1"):
        read(save("log.json", large))


def test_an_unfinished_run_is_noted_and_its_retry_replaces_it():
    assert "did not finish" in read("inspect/halted.eval").notes[0]
    for names in (["halted", "retried"], ["retried", "halted"]):
        found = read(*(f"inspect/{name}.eval" for name in names))
        assert found.results == read("inspect/retried.eval").results
        assert found.model_named("halted.eval") == found.model_named("retried.eval")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_killed_run_in_a_deflated_archive_with_a_sample_written_again(large, tmp_path):
    sample = large["samples"][0]
    with zipfile.ZipFile(tmp_path / "log", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": large["eval"]}))
        archive.writestr("samples/1_epoch_1.json", json.dumps({**sample, "error": {"message": "503"}}))
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    found = read(tmp_path / "log")
    assert [result.score for result in found.results] == [1]
    assert "'started'" in found.notes[0]


def test_ids_that_a_shuffle_moved_are_paired_by_content(large, save):
    large["eval"]["task_id"] = "another run"
    for sample in large["samples"]:
        sample["id"] = 10 - sample["id"]
    found = read("inspect/large.json", save("after.json", large))
    before, after = ({result.task: result.input for result in of(found, name)} for name in ("large.json", "after.json"))
    assert (len(before), before) == (9, after)
    assert "under 8 task ids" in found.notes[-1]


def test_the_ids_of_two_suites_do_not_collide(large, save):
    large["eval"]["task"] = "products"
    for sample in large["samples"]:
        sample["input"] = sample["input"].replace("+", "*")
    found = read("inspect/large.json", "inspect/small.eval", save("products.json", large))
    small, both = ({result.task for result in of(found, name)} for name in ("small", "large"))
    assert (len(both), both & small) == (18, {f"sums/{number}" for number in range(1, 10)})


def test_long_and_broken_text_is_cut_and_mended(large, save):
    large["samples"][0]["output"]["choices"][0]["message"]["content"] = [
        {"type": "reasoning", "reasoning": "Hm."},
        {"type": "text", "text": "\ud83d" + "a" * 5000},
    ]
    assert read(save("log.json", large)).results[0].answer == "?" + "a" * 1999


def test_a_big_log_is_not_held_whole(large, save):
    read("inspect/large.json")
    large["samples"] = [{**large["samples"][0], "id": number, "events": ["x" * 100_000]} for number in range(150)]
    path = save("log.json", large)
    tracemalloc.start()
    count = len(read(path).results)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 150
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    "name", ["inspect/small.eval", "inspect/large.json", "promptfoo/sums.json", "promptfoo/sums.jsonl"]
)
def test_a_log_that_is_cut_off_is_refused(tmp_path, name):
    data = (LOGS / name).read_bytes()
    (tmp_path / "log").write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        read(tmp_path / "log")


def test_a_damaged_sample_is_named(tmp_path, large, save):
    data = bytearray((LOGS / "inspect/small.eval").read_bytes())
    data[data.index(b"samples/1_epoch_1.json") + 200] ^= 1
    (tmp_path / "log").write_bytes(data)
    with pytest.raises(InputError, match=r"samples/1_epoch_1.json: the archive is cut off or damaged"):
        read(tmp_path / "log")
    del large["samples"][3]["id"]
    with pytest.raises(InputError, match=r"not as Inspect writes it \(id: field required"):
        read(save("log.json", large))


def test_a_workbook_is_not_taken_for_a_log(tmp_path):
    with zipfile.ZipFile(tmp_path / "r.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(InputError, match=r"workbook .* Save it as CSV"):
        read(tmp_path / "r.xlsx")


def test_promptfoo_agrees_with_its_own_passes_and_costs():
    found = read("promptfoo/sums.json")
    for column in loaded("promptfoo/sums.json")["results"]["prompts"]:
        results = of(found, column["provider"])
        assert sum(result.outcome == "passed" for result in results) == column["metrics"]["testPassCount"]
        assert sum(result.cost or 0 for result in results) == pytest.approx(column["metrics"]["cost"])


def test_promptfoos_outages_and_graders_faults_are_missing_and_its_time_outs_fail():
    found = read("promptfoo/sums.json")
    outcomes = ["passed", "failed", "missing", "missing", "timed_out", "truncated"]
    assert [result.outcome for result in of(found, "small")] == outcomes
    assert [result.task for result in of(found, "small")] == [result.task for result in of(found, "big one")]
    assert found.model_named("large") == "Big one"
    assert [result.score for result in of(read("promptfoo/sums.json", metric="tone"), "small")] == [1, None]


@pytest.mark.parametrize(("threshold", "score"), [(None, 0), (0.5, None)])
def test_a_broken_grader_does_not_excuse_a_failed_assertion(save, threshold, score):
    row = loaded("promptfoo/sums.json")["results"]["results"][4]
    row["gradingResult"]["componentResults"][0]["pass"] = False
    row["testCase"]["threshold"] = threshold
    assert read(save("row.jsonl", row)).results[0].score == score


def test_one_promptfoo_run_in_three_forms_counts_once(tmp_path):
    (tmp_path / "packed.gz").write_bytes(gzip.compress((LOGS / "promptfoo/sums.json").read_bytes()))
    assert len(read("promptfoo/sums.json", "promptfoo/sums.jsonl", tmp_path / "packed.gz").results) == 12


def test_prompts_are_rivals_and_tests_are_paired_by_content():
    found = read("promptfoo/prompts.jsonl", "promptfoo/sums.json")
    bare, other = of(found, "bare"), of(found, "Big one")
    assert bare[0].model == "openai:chat:small [bare]"
    assert Counter(result.task for result in bare) == {other[0].task: 2, other[1].task: 2}
    assert (bare[0].task, bare[0].input) == (other[1].task, other[1].input)


def test_a_provider_given_twice_is_two_models():
    found = read("promptfoo/odd.jsonl")
    assert sorted(found.models) == ["openai:chat:large #1", "openai:chat:large #2"]
    assert Counter(result.outcome for result in of(found, "large #2")) == {"passed": 1, "failed": 1, "missing": 3}
    assert "no assertion checks 1 test" in found.notes[0]


@pytest.fixture
def lm_eval(tmp_path):
    """The summary and the samples."""
    return sorted(shutil.copytree(LOGS / "lm-eval/small", tmp_path / "copy").iterdir())


def test_lm_eval_agrees_with_its_own_totals(lm_eval):
    summary, samples = lm_eval
    totals = loaded(summary)["results"]["sums"]
    for metric in ("exact_match,whole", "exact_match,number"):
        for paths in ([summary], [samples], [summary.parent, samples]):
            found = read(*paths, metric=metric)
            assert (len(found.results), average(of(found, "small")), found.notes) == (4, totals[metric], [])
    with pytest.raises(InputError, match="several scores: 'exact_match,whole', 'exact_match,number'"):
        read(summary, metric="exact_match")


def test_lm_eval_samples_without_their_summary_are_named_by_their_folder(lm_eval):
    lm_eval[0].unlink()
    found = read(lm_eval[1], metric="number")
    assert (list(found.models), "no results_*.json" in found.notes[0]) == (["copy"], True)


def test_lm_eval_samples_that_name_no_metric_or_filter(lm_eval, save):
    rows = map(json.loads, lm_eval[1].read_text().splitlines())
    path = save("old.jsonl", *({key: row[key] for key in row.keys() - {"filter", "metrics"}} for row in rows))
    assert [result.score for result in read(path, metric="filter-2").results] == [1, 0, 1, 0]


def test_lm_eval_runs_that_cannot_be_compared(lm_eval):
    summary, samples = lm_eval
    summary.write_text(summary.read_text().replace('"exact_match":true', '"exact_match":false'))
    with pytest.raises(InputError, match="a higher exact_match is not better"):
        read(summary, metric="number")
    samples.unlink()
    with pytest.raises(InputError, match="--log_samples"):
        read(summary)


@pytest.mark.parametrize("odd", [float("nan"), 1e308, -1])
def test_a_cost_or_a_time_that_cannot_be_is_not_known(save, odd):
    row = json.loads((LOGS / "promptfoo/sums.jsonl").read_text().splitlines()[0])
    (result,) = read(save("odd.jsonl", row | {"cost": odd, "latencyMs": odd})).results
    assert (result.cost, result.seconds) == (None, None)


def test_an_archive_cannot_unpack_to_more_than_the_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("header.json", "{}")
    with pytest.raises(InputError, match="packed in a way"):
        read(tmp_path / "a.eval")
    monkeypatch.setattr("hmas.crucible.results.inspect_archive.LARGEST_LOG", 100)
    with pytest.raises(InputError, match="over the limit"):
        read("inspect/small.eval")
