"""Trade lists in the layouts of the tools that write them, and `hmas market read`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from hmas.engines.market.cli.read import read as read_command
from hmas.engines.market.figures import figures_of
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_series

pytestmark = pytest.mark.filterwarnings("error")

PROFITS = [500, -210, 120]
PLAIN = "date,pnl\n2024-01-15,500\n2024-03-20,-210\n2024-03-20,120\n"
LISTS = {
    "plain": (PLAIN, None),
    "tradingview": (
        """Trade #,Type,Date/Time,Signal,Price USD,Net P&L USD,Net P&L %,Cumulative P&L USD,Cumulative P&L %
1,Entry long,2024-01-15 09:30,L,100,500,1,500,5.00
1,Exit long,2024-01-16 09:30,S,101,500,1,500,5.00
2,Entry short,2024-01-16 09:30,S,101,−210,-1,290,2.90
2,Exit short,2024-02-16 09:30,L,102,−210,-1,290,2.90
3,Entry long,2024-02-16 09:30,L,102,120,1,410,4.10
3,Exit long,2024-03-20 09:30,S,103,120,1,410,4.10
4,Entry short,2024-03-20 09:30,S,103,77,1,487,4.87
4,Exit short,2024-03-22 09:30,Open,102,77,1,487,4.87
""",
        10_000,
    ),
    "older tradingview": (
        """Trade #,Type,Signal,Date/Time,Price,Contracts,Profit USD,Profit %,Cum. Profit USD,Cum. Profit %
4,Exit Short,Open,,,,,,,
4,Entry Short,S,2024-03-20 09:30,103,5,,,,
3,Exit Long,S,2024-03-20 09:30,103,5,120,1,410,1.17
3,Entry Long,L,2024-02-16 09:30,102,5,120,1,410,1.17
2,Exit Short,L,2024-02-16 09:30,102,5,-210,-1,290,-2.00
2,Entry Short,S,2024-01-16 09:30,101,5,-210,-1,290,-2.00
1,Exit Long,S,2024-01-16 09:30,101,5,500,1,500,5.00
1,Entry Long,L,2024-01-15 09:30,100,5,500,1,500,5.00
""",
        10_000,
    ),
    "backtesting.py": (
        """,Size,EntryBar,ExitBar,EntryPrice,ExitPrice,SL,TP,PnL,ReturnPct,EntryTime,ExitTime,Duration,Tag
0,50,1,2,100,110,,,500,0.1,2024-01-15,2024-01-16,1 days,
1,-21,2,9,110,120,,,-210,-0.09,2024-01-16,2024-02-16,31 days,
2,12,9,30,120,130,,,120,0.08,2024-02-16,2024-03-20,33 days,
""",
        None,
    ),
    "vectorbt": (
        """Exit Trade Id,Column,Size,Entry Timestamp,Avg Entry Price,Exit Timestamp,PnL,Return,Direction,Status
0,0,50,2024-01-15,100,2024-01-16,500,0.1,Long,Closed
1,0,21,2024-01-16,110,2024-02-16,-210,-0.09,Short,Closed
2,0,12,2024-02-16,120,2024-03-20,120,0.08,Long,Closed
3,0,12,2024-03-20,130,2024-03-22,77,0.05,Long,Open
""",
        None,
    ),
    "metatrader deals": (
        """Time\tDeal\tSymbol\tType\tDirection\tVolume\tPrice\tCommission\tSwap\tProfit\tBalance
2024.01.01 00:00:00\t1\t\tbalance\t\t\t\t0.00\t0.00\t10 000.00\t10 000.00
2024.01.15 09:30:00\t2\tEURUSD\tbuy\tin\t1\t1.1\t-2.00\t0.00\t0.00\t9 998.00
2024.01.16 09:30:00\t3\tEURUSD\tsell\tout\t1\t1.2\t-2.00\t-1.00\t505.00\t10 500.00
2024.01.17 09:30:00\t4\tEURUSD\tbuy\tin\t2\t1.1\t-4.00\t0.00\t0.00\t10 496.00
2024.02.16 09:30:00\t5\tEURUSD\tsell\tout\t1\t1.0\t-2.00\t0.00\t-204.00\t10 290.00
2024.03.20 09:30:00\t6\tEURUSD\tsell\tout\t1\t1.2\t-2.00\t0.00\t122.00\t10 410.00
\t\t\t\t\t\t\t-12.00\t-1.00\t423.00\t10 410.00
""",
        10_000,
    ),
    "freqtrade": (
        json.dumps(
            {
                "strategy": {
                    "Mine": {
                        "trades": [
                            {
                                "pair": "BTC/USDT",
                                "open_date": "2024-01-15 09:30:00+00:00",
                                "close_date": f"{day} 10:00:00+00:00",
                            }
                            | {"profit_ratio": 0.01, "profit_abs": profit, "is_open": False, "orders": [{"amount": 1}]}
                            for day, profit in zip(["2024-01-16", "2024-02-16", "2024-03-20"], PROFITS, strict=True)
                        ],
                        "starting_balance": 10_000,
                    }
                },
                "strategy_comparison": [{"key": "Mine", "trades": 3}],
            }
        ),
        10_000,
    ),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "trades"


@pytest.mark.parametrize("name", LISTS)
def test_closed_trades_count_once_and_imply_the_capital(file, name):
    text, capital = LISTS[name]
    file.write_text(text)
    series = read_series(file)
    figures = figures_of(series)
    assert (series.reading.kind, series.values.tolist(), series.capital) == ("trades", PROFITS, capital)
    assert (figures.first[:10], figures.last[:10]) == ("2024-01-15", "2024-03-20")
    assert figures.sharpe > 0
    assert (figures.total_return, figures.max_drawdown) == (pytest.approx((0.041, 0.02)) if capital else (None, None))


def test_a_list_that_does_not_add_up_is_warned_of(file):
    file.write_text("date,profit,cum profit\n2024-01-15,5,105\n2024-03-20,7,112\n")
    assert "add up to 12.00, but 'cum profit' ends at 112.00" in read_series(file).reading.notes[0]


def test_the_capital_can_be_given_and_used_up(file):
    file.write_text(PLAIN)
    assert figures_of(read_series(file, ReadOptions(capital=1000))).total_return == pytest.approx(0.41)
    file.write_text(PLAIN.replace("500", "-500"))
    assert read_series(file, ReadOptions(capital=600)).returns.tolist() == pytest.approx([-5 / 6, -1, 0])


@pytest.mark.parametrize(("heading", "values"), [("Daily P&L", PROFITS), ("cum_pnl", np.cumsum(PROFITS))])
def test_profits_by_the_day_are_daily(file, heading, values):
    file.write_text(f"date,{heading}\n" + "".join(f"2024-01-1{day},{value}\n" for day, value in enumerate(values)))
    series = read_series(file)
    assert series.values.tolist() == PROFITS
    assert figures_of(series).sharpe == pytest.approx(np.mean(PROFITS) / np.std(PROFITS, ddof=1) * 252**0.5)


def test_the_command_says_what_it_read_and_writes_it_clean(file, tmp_path):
    file.write_text("Datum;Rendite\n01/05/2024;1,5\n01/04/2024;\n01/03/2024;-2,0\n01/02/2024;1,0\n")
    clean = tmp_path / "clean.csv"
    said = CliRunner().invoke(read_command, [str(file), "--percent", "--monthfirst", "--output", str(clean)]).output
    assert "column 'Rendite': returns (percent).\n3 rows from 2024-01-02 to 2024-01-05, daily, 252 a year." in said
    assert "Left out 1 row with no value." in said
    assert clean.read_text() == "date,return\n2024-01-02,0.01\n2024-01-03,-0.02\n2024-01-05,0.015\n"
    report = json.loads(CliRunner().invoke(read_command, [str(clean), "--json"]).output)
    assert report["series"]["max_drawdown"] == pytest.approx(0.02)
    assert report["reading"]["unit"] == "fraction"
