"""Rows from CSV, TSV and JSON Lines files as people and spreadsheets save them, one at a time."""

from hmas.harness.tables.model import Row
from hmas.harness.tables.reading import read_rows

__all__ = ["Row", "read_rows"]
