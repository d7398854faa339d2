"""A small file that stands for a huge table is refused before the table is made."""

import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hmas.engines.market import read_panel, read_universe
from hmas.engines.market.reading import limits
from hmas.engines.market.saving import save_table
from hmas.harness.errors import InputError

DAYS = pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d")
SCATTERED = pd.DataFrame({"date": DAYS, "symbol": [f"S{number % 30}" for number in range(60)], "close": 5})


def workbook(far_cell):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far_cell] = 1
    book.save(saved := io.BytesIO())
    return saved.getvalue()


TOO_LARGE = {
    "bytes": b"1" * 200_000,
    "gzip": gzip.compress(b"1\n" * 100_000),
    "one line": b"date,close\n" + b"," * 20_000,
    "a far cell": workbook("XFD1000"),
    "one text in many rows": pd.DataFrame({"text": ["x" * 2000] * 100}).to_parquet(),
    "records that share no key": json.dumps([{f"k{number}": 1} for number in range(40)]).encode(),
    "one long list": json.dumps([[1] * 40] + [[1]] * 40).encode(),
    "symbols that share no date": SCATTERED.to_csv(index=False).encode(),
}


@pytest.fixture
def low_limits(monkeypatch):
    for name, limit in {"LARGEST_TABLE": 100_000, "MOST_CELLS": 1000, "LONGEST_LINE": 10_000}.items():
        monkeypatch.setattr(limits, name, limit)


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_panel_past_a_limit(tmp_path, low_limits, name):
    (file := tmp_path / "file").write_bytes(TOO_LARGE[name])
    with pytest.raises(InputError, match="over the limit"):
        read_panel(file)


def test_a_universe_past_a_limit(tmp_path, low_limits):
    SCATTERED[["date", "symbol"]].to_csv(file := tmp_path / "file", index=False)
    with pytest.raises(InputError, match="over the limit"):
        read_universe(file)


def test_no_saved_text_is_a_formula(tmp_path):
    texts = ["=A1", "-2+cmd|x", "@SUM(A1)", "@ES", "-1.5", np.nan]
    save_table(pd.DataFrame({"=B1": texts, "n": -1}), file := tmp_path / "a.csv")
    lines = ["'=A1", "'-2+cmd|x", "'@SUM(A1)", "@ES", "-1.5", ""]
    assert file.read_text().splitlines() == ["'=B1,n", *(f"{line},-1" for line in lines)]
