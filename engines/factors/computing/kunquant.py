"""Run graphs on arrays of time by stock."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from KunQuant.runner import KunRunner

from hmas.engines.factors.computing.building import LANES, BuildFailed, module_of, require_a_working_compiler
from hmas.engines.factors.computing.lowering import LISTED, buffer_of, has_a_fill
from hmas.engines.factors.graph import FIELD, Node, nodes_of
from hmas.engines.factors.vocabulary.model import Vocabulary


def run_graphs(
    graphs: Sequence[Node],
    vocabulary: Vocabulary,
    values_of: Callable[[Node], np.ndarray],
    is_listed: Callable[[], np.ndarray],
) -> list[np.ndarray | str]:
    """Values for each, or why it does not compile. They are one graph, which is halved for as long as it fails."""
    if not graphs:
        return []
    try:
        module = module_of(graphs, vocabulary)
    except BuildFailed as error:
        if len(graphs) == 1:
            require_a_working_compiler()
            return [str(error)]
        half = len(graphs) // 2
        return [
            each
            for some in (graphs[:half], graphs[half:])
            for each in run_graphs(some, vocabulary, values_of, is_listed)
        ]
    fields = {buffer_of(node): values_of(node) for node in nodes_of(graphs) if node.operator == FIELD}
    if has_a_fill(graphs, vocabulary):
        fields[LISTED] = np.where(is_listed(), 1.0, np.nan)
    rows, columns = next(iter(fields.values())).shape
    outputs = KunRunner.runGraph(
        _executor(), module, {name: _in_blocks(each) for name, each in fields.items()}, 0, rows
    )
    return [outputs.pop(f"o{place}").transpose(1, 0, 2).reshape(rows, -1)[:, :columns] for place in range(len(graphs))]


def _in_blocks(values: np.ndarray) -> np.ndarray:
    """KunQuant's own layout, in which a few stocks' whole history lies together. Spare places are missing."""
    rows, columns = values.shape
    padded = np.pad(values.astype(float, copy=False), ((0, 0), (0, -columns % LANES)), constant_values=np.nan)
    padded[np.isinf(padded)] = np.nan
    return padded.reshape(rows, -1, LANES).transpose(1, 0, 2).copy()


def _executor() -> Any:
    threads = int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1)
    return KunRunner.createMultiThreadExecutor(threads) if threads > 1 else KunRunner.createSingleThreadExecutor()
