"""The vocabulary's files, and what code may write with them."""

import inspect
import json
import pkgutil
import shutil
from datetime import date
from importlib import import_module

import KunQuant.ops
import pytest
import yaml
from KunQuant.Op import OpBase

from hmas.engines.factors.campaign import read_campaign
from hmas.engines.factors.gate.refusals import Refused
from hmas.engines.factors.gate.tracing import traced
from hmas.engines.factors.gate.writing import code_of
from hmas.engines.factors.linting import lint_campaign
from hmas.engines.factors.prompts.briefing import Briefing
from hmas.engines.factors.simulation import simulated_bars
from hmas.engines.factors.vocabulary.units import Unit
from hmas.engines.market.project import Project
from hmas.harness.errors import InputError

from support.factors import campaign_in, example, graph
from support.sandbox import needs_sandbox

FAMILIES = [f"fields/{name}.yaml" for name in ("price_volume", "fundamentals", "minute_bars")]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return campaign_in(tmp_path_factory.mktemp("gate"), fields=FAMILIES)


def gated(campaign, code):
    code = code if "alpha" in code or "\n" in code else f"alpha = {code}"
    try:
        return campaign.gate.checked(traced(code, campaign.vocabulary), code)
    except Refused as error:
        return campaign.gate._refused(code, *error.refusals)


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ("close / BackRef(close, 1) - 1", "1"),
        ("-WindowedCorrelation(close, 20, volume)", "1"),
        ("WindowedAvg(amount, window=20.0)", "dollars"),
        ("(close - open) ** 2 / volume", "dollars^2/shares^3"),
        ("Sqrt(WindowedVar(close, 5))", "dollars/shares"),
        ("(close - low) / (high - low + 1e-12)", "1"),
        ("Sub(Rank(close), ConstantOp(0.5))", "1"),
        ("Select((close > open) & ~(volume == 0), volume, ConstantOp('nan'))", "shares"),
        (
            "def mean(x, n):\n  return WindowedAvg(x, n)\nalpha = 0\nfor n in [5, 10]:\n  alpha += mean(close, n)",
            "dollars/shares",
        ),
        ("def f(x: np.ndarray, n: list[int] = 5) -> float:\n  return TsRank(x, n)\nalpha: Series = f(close)", "1"),
        ("n = 5\nwhile n < 20:\n  n = n * 2\nif n == 20:\n  alpha = TsRank(close, n)", "1"),
        ("with ForeachBackWindow(close, 5) as i:\n  v = IterValue(i, close) / close\nalpha = ReduceMax(v)", "1"),
        ("revenue / PeriodLag(revenue, 4)", "1"),
        ("WindowedAvg(SessionStd(bar_close / BackRef(bar_close, 15)), 20) / Rank(close)", "1"),
        ("SessionSum(bar_volume * (bars_left < 20)) / volume", "1"),
    ],
)
def test_what_passes(campaign, code, unit):
    found = gated(campaign, code)
    assert (found.reason, found.unit) == ("", Unit.parse(unit))
    if "ForeachBackWindow" not in code:
        assert graph(campaign, code_of(found.graph, campaign.vocabulary)).digest == found.graph.digest


@pytest.mark.parametrize(
    ("code", "rule", "words"),
    [
        ("import os\nalpha = close", "syntax", "on line 1 (import os), an import"),
        ("class A: pass\nalpha = close", "syntax", "a class definition"),
        ("close.shift(1)", "syntax", "attribute access"),
        ("__import__('os')", "syntax", "double underscores"),
        ("def f(a__b): return 1\nalpha = close", "syntax", "double underscores"),
        ("close[1]", "syntax", "indexing"),
        ("(lambda: close)()", "syntax", "Lambda"),
        ("[x for x in (1, 2)]", "syntax", "a comprehension"),
        ("close +", "syntax", "not valid Python"),
        ("beta = close\n", "syntax", "must assign"),
        ("3", "build", "the number 3"),
        ("eval('1')", "build", "eval is no field or operator"),
        ("Close", "build", "Did you mean close?"),
        (
            "x = close\ny = 1\nalpha = Sub(x, 1)",
            "build",
            "on line 3 (alpha = Sub(x, 1)), input 2 of Sub is the number 1, not an operator",
        ),
        ("WindowedCorrelation(close, volume, 20)", "build", "the window of WindowedCorrelation is a series"),
        ("WindowedAvg(close)", "build", "WindowedAvg(x, window)"),
        ("WindowedAvg(close, True)", "build", "not a number"),
        ("close * 10 ** 10 ** 10", "build", "OverflowError"),
        ("if close > open:\n  alpha = close", "build", "Select"),
        ("Select(close, high, low)", "build", "input 1 of Select must be a condition"),
        ("close / WindowedAvg(ConstantOp(1), 5)", "build", "is a constant"),
        ("ReduceAdd(close)", "build", "inside a loop"),
        ("IterValue(ForeachBackWindow(close, 5), close)", "build", "must be reduced"),
        ("def f(): return f()\nalpha = f()", "limit", "without end"),
        ("BackRef(close, -1)", "parameter", "would look ahead"),
        ("BackRef(close, 0)", "parameter", "the window of BackRef is 0"),
        ("WindowedAvg(close, 2.5)", "parameter", "5, 10, 20"),
        ("n = 3\nalpha = WindowedAvg(close, n + 4)", "parameter", "on line 2"),
        ("Rank(close) * 0.37", "parameter", "input 2 of Mul is the constant 0.37"),
        ("Clip(close, 3)", "parameter", "the value of Clip"),
        ("PeriodLag(revenue, 5)", "parameter", "1, 2, 3, 4, 8"),
        ("PeriodLag(close, 1)", "parameter", "periodic family"),
        ("PeriodLag(Abs(revenue), 1)", "parameter", "periodic family"),
        ("SessionMean(WindowedAvg(bar_close, 20))", "parameter", "on bars: 5, 15, 30, 60"),
        ("SessionMean(BackRef(bar_close, 2))", "parameter", "on bars"),
        ("WindowedAvg(SessionMean(bar_close), 15)", "parameter", "5, 10, 20"),
        ("bar_close / close", "stage", "bar_close, an input of Div, is a field of bars, outside"),
        ("SessionMean(bar_close / close)", "stage", "close, an input of Div, is a daily field, inside"),
        ("SessionMean(bar_close / SessionLast(bar_close))", "stage", "inside another"),
        ("SessionMean(ExpMovingAvg(bar_close, 5))", "stage", "memory with no end"),
        ("SessionMean(Rank(bar_close))", "stage", "cannot work on bars"),
        ("alpha = close\nfor i in range(200):\n  alpha = Abs(alpha)", "size", "201 nodes"),
        ("open * high * low * close * volume * vwap", "size", "6 fields"),
        ("close * 2 + 5", "size", "2 constants for 2 operators"),
        ("ConstantOp(1)", "size", "no field"),
        ("close + volume", "unit", "input 2 of Add is in shares, and input 1 in dollars/shares"),
        ("Select(close > open, close, volume)", "unit", "input 3 of Select"),
        ("Rank(close) > amount", "unit", "GreaterThan"),
        ("WindowedProduct(close, 5)", "unit", "pure number"),
    ],
)
def test_what_is_refused(campaign, code, rule, words):
    (first, *_) = gated(campaign, code).refusals
    assert (first.rule, words in first.message) == (rule, True), first


def test_every_matching_hint_comes_in_the_files_order(campaign):
    (refusal,) = gated(campaign, "WindowedCorrelation(close, volume, 20)").refusals
    assert refusal.hints == tuple(fix.hint for fix in campaign.vocabulary.fixes[:2])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("Rank(MulConst(WindowedAvg(volume, 5) * close / open, -1))", "it is the factor old"),
        ("Rank(-(close * WindowedAvg(volume, 20) / open))", "but for its parameters"),
        ("Abs(close * WindowedAvg(volume, 5) / open)", "6 nodes"),
        ("Abs(close * WindowedAvg(volume, 5))", ""),
        ("low * high", "repeats T1-01"),
    ],
)
def test_originality(campaign, code, words):
    zoo, tried = (
        {"old": graph(campaign, "Rank(-(close * WindowedAvg(volume, 5) / open))")},
        {graph(campaign, "high * low").digest: "T1-01"},
    )
    reason = campaign.gate.original(gated(campaign, code), code, zoo, tried).reason
    assert (words in reason, bool(reason)) == (True, bool(words))


def test_the_example_lists_or_excludes_every_operator_of_kunquant(campaign):
    modules = ["KunQuant.Op", *(f"KunQuant.ops.{each.name}" for each in pkgutil.iter_modules(KunQuant.ops.__path__))]
    members = (member for module in modules for member in inspect.getmembers(import_module(module), inspect.isclass))
    classes = {name for name, each in members if issubclass(each, OpBase) and not name.startswith("_")}
    file = yaml.safe_load(campaign.texts["operators/kunquant.yaml"])
    listed = [each["name"] for each in file["operators"] if each["class"].startswith("KunQuant")]
    assert sorted([*listed, *file["excluded"]]) == sorted(classes)


def test_every_problem_is_reported_at_once(tmp_path):
    def operator(name, class_name, **more):
        return {
            "name": name,
            "class": class_name,
            "signature": f"{name}(x)",
            "inputs": ["series"],
            "dimension": "same",
        } | more

    lagging = {"signature": "Lag(x, lag)", "params": {"window": "lag"}}
    operators = [
        operator("Abs", "KunQuant.ops.Abs"),
        operator("Abs", "KunQuant.ops.Abs"),
        operator("Shell", "os.system"),
        operator("Passed", "KunQuant.Op.OrderedDict"),
        operator("Built", "KunQuant.Op.Builder"),
        operator("Called", "KunQuant.ops.Abs", call="math.sqrt"),
        operator("Absent", "KunQuant.ops.Absent"),
        operator("Odd", "KunQuant.ops.Abs", dimension="odd"),
        operator("Lag", "KunQuant.ops.BackRef", **lagging),
        operator(
            "Ema", "KunQuant.ops.ExpMovingAvg", signature="Ema(x, n)", params={"window": "none"}, stages=["intraday"]
        ),
    ]
    fields = [
        {"name": "close", "column": "close", "unit": "euros"},
        {"name": "close", "column": "close", "unit": 1},
        {"name": "Abs", "column": "close", "unit": 1},
        {"name": "a", "formula": "close.shift(1)"},
        {"name": "b", "formula": "later * 2"},
        {"name": "later", "column": "x", "formula": "close"},
    ]
    files = {
        "ops.yaml": yaml.safe_dump(
            {"parameters": {"lag": [-1, 1]}, "operators": operators, "fixes": [{"match": "(", "hint": "h"}]}
        ),
        "own.yaml": yaml.safe_dump({"family": "own", "fields": fields, "period_lag": {"k": [0]}}),
        "twice.yaml": "family: a\nfamily: b",
        "review.txt": "{data} {memory} {data.x}",
        "plan.txt": "{data} {context} {quota}",
        "data.txt": "{",
    }
    settings = {"market": None, "colour": 1, "label": {"horizon": 0}, "round": {"min_per_type": 5, "picked_parents": 1}}
    prompts = {name: f"{name}.txt" for name in ("review", "plan", "data")}
    file = example(
        tmp_path,
        files,
        operators="ops.yaml",
        fields=["own.yaml", "twice.yaml", "absent.yaml"],
        prompts=prompts,
        operator_modules=["absent"],
        **settings,
    )
    problems = "\n".join(read_campaign(file).problems)
    expected = (
        *(
            "market is missing",
            "colour: unknown key",
            "horizon must be",
            "each of 5 mechanisms",
            "absent cannot be imported",
        ),
        *(
            "another operator has this name",
            "from os, which operator_modules",
            "from collections",
            "not a KunQuant operator",
        ),
        *("call math.sqrt is from math", "Absent cannot be imported", "Odd: dimension", "no other looks back"),
        *("no parameter set 'none'", "may not name intraday", "no regular expression", "'euros' is no unit"),
        *("clashes with another field", "clashes with an operator", "outside the syntax rules", "later is no field"),
        *("a column or a formula", "k must list", "twice.yaml, line 2", "absent.yaml", "must use {candidates}"),
        *("may not use {memory}, {data.x}", "must use {picked}", "no format string"),
    )
    assert [each for each in expected if each not in problems] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: " + "[" * 100, "nested over 20 deep"),
        ("label:\n\thorizon: 5", "Line 2 has a tab"),
        (
            f"a0: &a0 {[0] * 500}\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(15)),
            "20,000 values",
        ),
        ("directions: &all [*all]", "20,000 values"),
        ("seed: !!bool maybe", "does not fit"),
        ("operators: ~nobody-at-all/x.yaml", "is no path"),
        ('operators: "\\0"', "is no path"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_campaign(tmp_path, text, words):
    (tmp_path / "campaign.yaml").write_text(text)
    assert words in " ".join(read_campaign(tmp_path).problems)


def test_a_leading_zero_makes_no_other_number(tmp_path):
    (tmp_path / "campaign.yaml").write_text("label: {horizon: &h 020, delay: *h}")
    assert read_campaign(tmp_path).settings.label.span_bars == 40


@needs_sandbox
def test_no_problem_hides_another_from_lint(tmp_path):
    shared = "class: KunQuant.ops.WindowedAvg, inputs: [series], dimension: same"
    operators = f"""
        parameters: {{window: [5]}}
        operators:
          - {{name: A, signature: A(x), {shared}}}
          - {{name: B, signature: 'B(window, x)', params: {{window: window}}, {shared}}}
    """
    simulated_bars(days=80, stocks=10).to_parquet(tmp_path / "bars.parquet")
    file = example(
        tmp_path,
        {"ops.yaml": operators, "review.txt": "{data}"},
        operators="ops.yaml",
        prompts={"review": "review.txt", "nope": "x"},
        data={"prices": "bars.parquet", "colour": 1},
        reference={"amihud2002": "alpha = closee", "cut": "alpha = ("},
        roles={"proposer": "nobody"},
        segments={"validation": date(2030, 1, 1), "holdout": date(2031, 1, 1)},
    )
    found = lint_campaign(read_campaign(file), Project.scratch(tmp_path / "store"), None)
    expected = (
        *("nope", "colour", "must use {candidates}", "closee is no field", "factor cut", "no seat or agent 'nobody'"),
        *("segments.validation", "segments.holdout", "built as A(x)", "built as B(window, x)"),
    )
    assert [sum(each in problem for problem in found.problems) for each in expected] == [1] * len(expected)
    assert "Prompts leave 2002 out of the factor amihud2002." in found.notes


@pytest.mark.slow
def test_a_run_that_is_named_must_exist(project):
    example(project.root, {"good.py": "alpha = high / low"})
    for command in ("gate", "score"):
        done = project.hmas("factors", command, "campaign.yaml", "good.py", "--run", "mian")
        assert (done.returncode, "has no run 'mian'" in done.stderr) == (2, True)


def test_a_daily_campaign_has_no_aggregation_and_powers_need_pow(tmp_path):
    daily = campaign_in(tmp_path, mechanisms=[{"name": "liquidity", "description": "the cost of trading"}])
    prompt = Briefing(daily, [], "", 1).prompt("propose", n=1, directions="")
    assert ("Session" in prompt, "PeriodLag" in prompt, "on bars" in prompt, "next 5 bars" in prompt) == (
        False,
        False,
        False,
        True,
    )
    assert "- liquidity: the cost of trading\n\n" in Briefing(daily, [], "", 1).prompt("plan", quota="", picked="")
    del daily.vocabulary.operators["Pow"]
    assert "needs Pow" in gated(daily, "close ** 2").reason


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "words"),
    [("while 1:\n  pass\nalpha = close", "limit of 1 s"), ("x = [1] * 2 * 999999999\nalpha = close", "memory")],
)
def test_the_limits_of_the_sandbox(tmp_path, code, words):
    (refusal,) = campaign_in(tmp_path, gate={"seconds": 1, "memory_mb": 100}).gate.built(code).refusals
    assert (refusal.rule, words in refusal.message) == ("limit", True)


@needs_sandbox
def test_given_factors_may_leave_the_sets_but_not_look_ahead(tmp_path):
    assert campaign_in(tmp_path, known={"old": "alpha = BackRef(close, 21) * 3"}).given
    with pytest.raises(InputError, match="look ahead"):
        assert campaign_in(tmp_path, known={"old": "alpha = BackRef(close, -21)"}).given


@pytest.mark.slow
@needs_sandbox
def test_from_the_command_line(project, monkeypatch):
    assert [project.hmas("factors", "init").returncode for _ in range(2)] == [0, 2]
    assert "No problems" in project.hmas("factors", "lint", "campaign.yaml").stdout
    project.write({"good.py": "alpha = close / BackRef(close, 1)", "bad.py": "alpha = Sub(close, 1)"})
    assert json.loads(project.hmas("factors", "gate", "campaign.yaml", "good.py", "--json").stdout)["unit"] == "1"
    done = project.hmas("factors", "gate", "campaign.yaml", "bad.py")
    assert (done.returncode, "hint: write a number as ConstantOp(1)" in done.stdout) == (1, True)
    project.write({"bars.csv": "date,symbol,close\n2024-01-02,A,1\n2024-01-02,B,2"})
    done = project.hmas("factors", "lint", "campaign.yaml", "--prices", "bars.csv")
    assert (done.returncode, done.stdout.count("has no column")) == (1, 4)
    (project.root / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(project.root))
    assert project.hmas("factors", "gate", "campaign.yaml", "good.py").returncode == 3
