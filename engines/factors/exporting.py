"""An admitted factor as a strategy file for `hmas research`. The file holds all that it needs but the data."""

import functools
import json
import pprint
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hmas.engines.factors.computing.values import on_columns, values_of
from hmas.engines.factors.data.dataset import Dataset, column_key
from hmas.engines.factors.graph import FIELD, Node
from hmas.engines.factors.vocabulary.model import PERIOD_LAG, Family, Field, Operator, Vocabulary
from hmas.engines.factors.vocabulary.units import PURE
from hmas.harness.errors import InputError
from hmas.harness.text import listing

if TYPE_CHECKING:
    from hmas.engines.factors.campaign import Campaign
    from hmas.engines.factors.running.trials import Trial

_STRATEGY = '''\
"""Buy the stocks that the factor {name} favours, and sell those that it does not."""

{about}
{imports}
RANGES = {{"share": (0.1, 0.5), "short": [True, False]}}
REBALANCE = "{rebalance}"
{definition}

def weights(prices, data, share=0.2, short=True):
    score = {sign}{values}.where(data["members"])
    best, worst = (score.rank(axis=1, pct=True, ascending=side) > 1 - share for side in (True, False))
    book = best.astype(float) - short * worst
    return book.div(book.abs().sum(axis=1), axis=0)
'''


def strategy_file(campaign: "Campaign", trial: "Trial", *, reads_values: bool) -> str:
    """With `reads_values` it takes the factor from `data["factor"]`."""
    assert trial.graph and trial.score and trial.score.ic
    horizon, words = campaign.settings.label.horizon, (trial.hypothesis, trial.description)
    lines = (
        line
        for text in (*words, trial.code)
        for line in text.splitlines()
        if not (text is trial.code and line.startswith("#"))
    )
    return _STRATEGY.format(
        name=trial.name,
        about="".join(f"# {''.join(filter(str.isprintable, line))}\n" for line in lines),
        imports="" if reads_values else "from hmas.engines.factors import exported_values\n",
        rebalance="always" if horizon < 3 else "weekly" if horizon < 15 else "monthly",
        definition=""
        if reads_values
        else "FACTOR = "
        f"{pprint.pformat(_definition(campaign, trial.graph), width=110, compact=True, sort_dicts=False)}\n",
        sign="-" * (trial.score.ic < 0),
        values='data["factor"]' if reads_values else "exported_values(FACTOR, prices, data)",
    )


def exported_values(factor: Mapping[str, Any], prices: pd.DataFrame, data: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For the files that `hmas factors export` writes. Users keep those, so this must go on reading what they hold."""
    vocabulary, headings = _vocabulary(json.dumps(factor)), {column_key(name): name for name in data}
    wanted = {
        column_key(name)
        for each in vocabulary.fields.values()
        if each.column
        for name in (each.column, *each.family.columns)
    }
    names = {*wanted, *(name.removeprefix("adj") for name in wanted), "close", "adjclose", "closeadj"}
    dataset = Dataset.of(
        {"close": prices} | {name: data[heading] for name, heading in headings.items() if name in names}, prices
    )
    if lacking := sorted(wanted - dataset.columns.keys()):
        raise InputError(f"The factor needs {listing(lacking)}. Give a file of bars as --prices, or --data NAME=FILE.")
    (values,) = values_of([Node.from_json(factor["graph"])], vocabulary, dataset)
    if not isinstance(values, np.ndarray):
        raise InputError(f"The factor cannot be worked out: {values}.")
    return pd.DataFrame(values, prices.index, prices.columns)


def _definition(campaign: "Campaign", graph: Node) -> dict[str, Any]:
    vocabulary = campaign.vocabulary
    has_a_lag = any(node.operator == PERIOD_LAG for node in graph.nodes())
    nodes = (graph := on_columns(graph, vocabulary)).nodes()
    fields = [vocabulary.fields[node.name] for node in nodes if node.operator == FIELD]
    operators = [vocabulary.operator(name) for name in dict.fromkeys(node.operator for node in nodes if node.inputs)]
    needs_more = has_a_lag or any(each.is_intraday for each in fields)
    if needs_more or campaign.settings.neutralise or vocabulary.module_paths:
        raise InputError("A strategy cannot work this factor out from daily bars alone. Give --values FILE too.")
    return {
        "graph": [[*row[:3], 0] for row in graph.to_json()],
        "fields": {each.name: [each.column, list(each.family.columns) * each.family.bar] for each in fields},
        "operators": {
            each.name: [each.class_name, each.call, list(each.arguments), list(each.parameters)] for each in operators
        },
    }


@functools.cache
def _vocabulary(text: str) -> Vocabulary:
    factor = json.loads(text)
    fields = {
        name: Field(name=name, column=column, unit=PURE, family=Family(name=name, bar=bool(bar), columns=tuple(bar)))
        for name, (column, bar) in factor["fields"].items()
    }
    operators = {
        name: Operator(
            name=name,
            class_name=class_name,
            call=call,
            arguments=tuple(arguments),
            parameters=dict.fromkeys(parameters, ""),
            inputs=(),
            dimension="pure",
        )
        for name, (class_name, call, arguments, parameters) in factor["operators"].items()
    }
    return Vocabulary(fields=fields, operators=operators)
