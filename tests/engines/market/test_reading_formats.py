"""One series, saved in many ways, is read as one series."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_series, read_table
from hmas.harness.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.bdate_range("2024-01-08", periods=8, name="Date")
CLOSES = [998.5, 1001.25, 1010.0, 990.75, 1005.5, 1020.0, 1015.25, 1030.5]
FRAME = pd.DataFrame({"Open": np.subtract(CLOSES, 1), "Close": CLOSES, "Volume": range(100, 108)}, DAYS)
RECORDS = FRAME.reset_index().assign(Date=DAYS.strftime("%Y-%m-%d"))
CSV = FRAME.to_csv()
YFINANCE = pd.concat({"SPY": FRAME}, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1)


def lines(header="Date,Close", row="{day:%Y-%m-%d},{close}", **marks):
    body = "".join(row.format(day=day, close=close) + "\n" for day, close in zip(DAYS, CLOSES, strict=True))
    return f"{header}\n{body.translate(str.maketrans(marks.get('swap', {})))}".lstrip("\n")


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CSV)
    return buffer.getvalue()


def workbook(frame, **options):
    frame.to_excel(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


SPELLINGS = {
    "plain": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped("a.CSV", "__MACOSX/._a.CSV"),
    "utf-16 with tabs": FRAME.to_csv(sep="\t").encode("utf-16"),
    "cp1252": lines("Date;Clôture", "{day:%d/%m/%Y};{close:,.2f} €", swap={",": "\xa0", ".": ","}).encode("cp1252"),
    "sep=": "sep=;\r\n" + FRAME.to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    "german": lines(
        "Datum;Schlusskurs", "{day:%d}-{day:%m}-{day:%Y};{close:,.2f}", swap={",": ".", ".": ",", "-": "."}
    ),
    "swiss": lines("Date;Close", "{day:%Y-%m-%d};CHF {close:,.2f}", swap={",": "'"}),
    "dollars": lines(row='"{day:%b %d, %Y}", "${close:,.2f}"'),
    "titles and footer": f"Prices, daily\nExported:,2024-02-01\n\n{CSV}\nTotal,1,2,3\nSource: a vendor\n",
    "header again": CSV + CSV,
    "cut short": CSV + "2024-01-18,1029.5,10",
    "two pages": f"{FRAME[:4].to_csv()}\nPage 2\n{FRAME[4:].to_csv()}",
    "padded under prose": lines("Made by us\nfrom this, that and more\n\n,Mom", "{day:%Y%m%d},  {close}"),
    "blank rows": CSV.replace("\n", "\n,,\n\n"),
    "trailing commas": CSV.replace("\n", ",\n"),
    "no header": lines(""),
    "unnamed series": pd.Series(CLOSES, DAYS.rename(None)).to_csv(),
    "row numbers": RECORDS.to_csv(),
    "r": lines('"Close"', '"{day:%Y-%m-%d}",{close}'),
    "spaces": lines("Date Adj Close", "{day:%Y-%m-%d}   {close}"),
    "one cell a line": "".join(f'"{line}"\n' for line in CSV.splitlines()),
    "shuffled": FRAME.sample(frac=1, random_state=1).to_csv(),
    "dates last": RECORDS.iloc[:, ::-1].to_csv(index=False),
    "dates across": FRAME.T.to_csv(),
    "yfinance": YFINANCE.to_csv(),
    "yfinance by ticker": YFINANCE.swaplevel(axis=1).to_csv(),
    "metatrader": lines("<DATE>\t<TIME>\t<CLOSE>", "{day:%Y.%m.%d}\t00:00:00\t{close}"),
    "bars with no header": lines("", "{day:%Y.%m.%d},00:00,1000,2000,500,{close},7"),
    "stooq": lines("<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>", "A.US,D,{day:%Y%m%d},000000,{close}"),
    "parts": lines("Year,Month,Day,Close", "{day.year},{day.month},{day.day},{close}"),
    "offsets": lines(row="{day:%Y-%m-%d} 00:00:00+09:00,{close}"),
    "weekday": lines(row='"{day:%A, %B %d, %Y} 4:00 PM",{close}'),
    "javascript": lines(row="{day:%a %b %d %Y} 00:00:00 GMT+0100 (Central European Time),{close}"),
    "short year": lines(row="{day:%d-%b-%y},{close}"),
    "packed": lines(row="{day:%d%m%Y},{close}"),
    "described": lines(",A.B\nDecimals,4\nunit,index\nlast update,2024-03-01"),
    "a dash for a unit": lines("Date,Close\n,-"),
    "time with no heading": lines("Date,Open,Close", "{day:%Y-%m-%d},00:00,1,{close}"),
    "yahoo's page": lines("Date,Low,Adj Close Adjusted close price adjusted for splits.", "{day:%b %d %Y},1,{close}"),
    "parquet of periods": FRAME.to_period("D").to_parquet(),
    "serials": RECORDS.assign(Date=(DAYS - pd.Timestamp("1899-12-30")).days).to_csv(index=False),
    "epoch": RECORDS.assign(Date=DAYS.as_unit("s").asi8).to_csv(index=False),
    "workbook": workbook(FRAME, startrow=3, startcol=1),
    "workbook of yfinance": workbook(YFINANCE),
    "parquet": FRAME.tz_localize("Asia/Tokyo").to_parquet(),
    "parquet of text": RECORDS.astype(str).to_parquet(),
    "parquet of yfinance": YFINANCE.to_parquet(),
    "json lines": RECORDS.to_json(orient="records", lines=True).replace("\n", "\r\n"),
    "json map": json.dumps(dict(zip(RECORDS.Date, CLOSES, strict=True))),
    "json of a series": FRAME.Close.to_json(orient="split", date_format="iso"),
    "json of yfinance": YFINANCE.to_json(date_format="iso"),
    "json wrapped": json.dumps({"meta": {"tags": ["a"]}, "result": {"rows": RECORDS.to_dict("records")}}),
    "json of lists": json.dumps({"status": "ok", "t": DAYS.as_unit("s").asi8.tolist(), "c": CLOSES}),
    "json of pairs": json.dumps({"prices": list(zip(DAYS.as_unit("ms").asi8.tolist(), CLOSES, strict=True))}),
    "json by row number": RECORDS.to_json(),
} | {f"json {way}": FRAME.to_json(orient=way, date_format="iso") for way in ("columns", "index", "split", "table")}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_series(saved, name):
    series = read_series(saved(SPELLINGS[name]))
    assert series.values.tolist() == CLOSES
    assert series.values.index.tolist() == DAYS.tolist()
    assert (series.reading.kind, series.reading.first, series.reading.periods_per_year) == ("prices", "2024-01-08", 252)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("Date,Close\n", "no rows"),
        ("<html><body>Too many requests", "web page"),
        (b"\xd0\xcf\x11\xe0" + bytes(40), "Save it as CSV"),
        (gzip.compress(CSV.encode())[:-20], "damaged"),
        (workbook(FRAME)[:-30], "damaged"),
        (FRAME.to_parquet()[:-30], "damaged"),
        (zipped("a.csv", "b.csv"), "'a.csv'.*'b.csv'"),
        ('[{"date": "2024-01-01", "close": 1},', "not valid JSON"),
        (CSV.replace("1010.0", "1O10"), "line 4: '1O10' in 'Close' is not a number"),
        (CSV.replace("1010.0", '"1010,5"'), "line 4: .* decimal mark"),
        (CSV.replace("1010.0", "1,010.0"), "line 4: the row has 5 cells"),
        (lines(row="{day:%Y-%m-%d},{close}", swap={".": ","}), "line 2: the row has 3 cells"),
        (CSV.replace(",102", ',"102'), "line 4: a quote"),
        (CSV.replace("01-10", "01-32"), "line 4: '2024-01-32' .* not a date"),
        (CSV.replace("2024-01-10", "soon"), "line 4: 'soon' .* not a date"),
        (CSV.replace("01-10", "01-09"), "line 4: the date is that of line 3"),
        ("date,side,qty,price\n2024-01-08,buy,1,5\n2024-01-09,sell,1,6\n", "lists orders"),
        (CSV.replace("1010.0", "0"), "line 4: 0 in 'Close' is not above 0"),
        (CSV.replace("1010.0", "-5"), "line 4: -5 in 'Close' is not above 0"),
        (CSV.replace("1010.0", "inf"), "line 4: inf in 'Close' is infinite"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_damaged_file_is_refused_with_the_place(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_series(saved(content))


@pytest.mark.parametrize("mark", ["", ".", "null", "#N/A", "NaN", "-", "-99.99", "-999", "#N/A N/A", "#DIV/0!"])
def test_a_missing_price_is_no_flat_day(saved, mark):
    series = read_series(saved(CSV.replace("1010.0", mark)))
    assert (series.reading.rows, series.reading.missing) == (7, 1)
    assert series.returns.iloc[1] == pytest.approx(990.75 / 1001.25 - 1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["(1,200.50)", "−3", "4.5-", "+$1,00,000", "-$2"], [-1200.5, -3, -4.5, 100_000, -2]),
        (["1.200", "950", "1.010", "-990"], [1200, 950, 1010, -990]),
        (["1,200", "1", "1,010", "2"], [1.2, 1, 1.01, 2]),
        (["1.200", "0.950", "1.010"], [1.2, 0.95, 1.01]),
        (["1.200", "1.200,5", "1,5E-2"], [1200, 1200.5, 0.015]),
    ],
)
def test_the_decimal_mark_is_decided_for_the_column(saved, cells, values):
    assert read_table(saved("name;x\n" + "".join(f"a;{cell}\n" for cell in cells))).x.tolist() == values


FRENCH = """This file was created using the 202201 CRSP database.
Missing data are indicated by -99.99 or -999.

  Average Returns -- Monthly
,Food ,Gold
192607,   0.45, -99.99
192608,   0.25,   0.50
192609,  -0.10,   0.20

  Average Returns -- Annual
,Food ,Gold
  1927,  10.00,  20.00
  1928,  -5.00,   1.00

Copyright 2022
"""


def test_stacked_tables_are_read_one_at_a_time(saved):
    first = read_series(saved(FRENCH), ReadOptions(column="gold"))
    assert first.values.tolist() == [0.005, 0.002]
    assert (first.reading.first, first.reading.periods_per_year) == ("1926-08-01", 12)
    assert "table 1 of 2" in first.reading.notes[0]
    for table in ("2", "annual"):
        second = read_series(saved(FRENCH), ReadOptions(column="Food", table=table))
        assert (second.values.tolist(), second.reading.periods_per_year) == ([0.1, -0.05], 1)
    with pytest.raises(InputError, match=r"more than one table .* 2 'Average Returns -- Annual'"):
        read_series(saved(FRENCH), ReadOptions(table="returns"))


def test_a_workbook_is_read_from_its_first_dated_sheet_with_its_formats(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made by", "me"])
    book.active.append(["Version", 2])
    sheet = book.create_sheet("Fund")
    for row in (["Our fund"], [], ["Date", "Return (%)"], [DAYS[0], 0.004], [DAYS[1], -0.002]):
        sheet.append(row)
    sheet["B4"].number_format = sheet["B5"].number_format = "0.00%"
    book.save(tmp_path / "fund.xlsx")
    assert read_series(tmp_path / "fund.xlsx").values.tolist() == pytest.approx([0.004, -0.002])


def test_a_calendar_of_monthly_returns_is_one_series(saved):
    months = ",".join(pd.date_range("2020", periods=12, freq="MS").strftime("%b"))
    series = read_series(saved(f"Year,{months},YTD\n2021,3%,-1%{',' * 11}2%\n2020{',' * 11}1%,-2%,-1%\n"))
    assert series.values.tolist() == [0.01, -0.02, 0.03, -0.01]
    assert (series.reading.first, series.reading.last) == ("2020-11-01", "2021-02-01")


def test_series_side_by_side_keep_their_own_dates(saved):
    text = "Date,A,Date,B\n2024-01-31,10,2023-03-31,50\n2024-02-29,11,2023-06-30,55\n2024-03-31,12,,\n"
    reading = read_series(saved(text), ReadOptions(column="B")).reading
    assert (reading.first, reading.rows, reading.periods_per_year) == ("2023-03-31", 2, 4)


def test_a_table_that_is_no_series_keeps_its_order_and_blanks(saved):
    table = read_table(
        saved("Ticker,start_date,end_date,x\nB,,,\nNA,1999-12-08,2017-06-19,1.5\nC,2001-01-02,,\nD,,,\n")
    )
    assert table.Ticker.tolist() == ["B", "NA", "C", "D"]
    assert table.start_date.isna().tolist() == [True, False, False, True]
    assert (table.end_date[1], table.x[1]) == (pd.Timestamp("2017-06-19"), 1.5)
    assert read_table(saved("symbol\nA\nB\n")).to_dict("list") == {"symbol": ["A", "B"]}
    assert read_table(saved("trial,sharpe\nsma 5,0.5\nmax 9,\nsma 7,1\n")).sharpe.fillna(9).tolist() == [0.5, 9, 1]
