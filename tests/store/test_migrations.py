import json
import subprocess
import sys

import pytest

from hmas.harness.store.store import Store

from support import hmas

pytestmark = pytest.mark.cold

PLUGIN = """
import pluggy

@pluggy.HookimplMarker("hmas")
def register_migrations(register):
    register("orders", "orders_schema:MIGRATIONS", help="Orders.")
"""
TABLE = 'chained_table("orders", {"symbol": str, "fill": str}, indexed=["symbol"])'
COLUMN = 'added_column("orders", "price", float)'


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a plugin with these migrations, for child processes."""
    site = tmp_path / "site"
    (site / "orders-1.dist-info").mkdir(parents=True)
    (site / "orders-1.dist-info" / "METADATA").write_text("Name: orders\nVersion: 1\n")
    (site / "orders-1.dist-info" / "entry_points.txt").write_text("[hmas]\norders = orders_plugin\n")
    (site / "orders_plugin.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def with_migrations(*migrations):
        imports = "from hmas.harness.store.migrations import added_column, chained_table"
        (site / "orders_schema.py").write_text(f"{imports}\nMIGRATIONS = [{', '.join(migrations)}]")
        monkeypatch.setenv("PYTHONPATH", str(site))

    return with_migrations


def run(folder, expression, *, opening="open"):
    script = "import pathlib; from hmas.harness.store.store import Store\n"
    script += f"print(Store.{opening}(pathlib.Path('.')).{expression})"
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def verified(folder):
    return json.loads(hmas("store", "verify", "--json", cwd=folder).stdout)


@pytest.mark.slow
def test_a_plugin_adds_a_table_and_later_a_column(folder, filled, install, tamper, monkeypatch):
    install(TABLE)
    run(folder, "append('orders', {'symbol': 'A'}, artifacts={'fill': b'1'})")
    install(TABLE, COLUMN)
    run(folder, "append('orders', {'symbol': 'B', 'price': 2})")
    assert (verified(folder)["whole"], verified(folder)["records"]) == (True, 8)

    install(TABLE)
    older = hmas("store", "verify", cwd=folder)
    assert older.returncode == 2
    assert "Upgrade orders" in older.stderr

    monkeypatch.delenv("PYTHONPATH")
    with Store.open(folder) as store:
        store.append("verifications", {})
    assert (verified(folder)["whole"], verified(folder)["artifacts"]) == (True, 7)
    tamper("UPDATE orders SET price = 3 WHERE id = 1")
    assert verified(folder)["problem"]["message"].startswith("Record 1 of orders was altered")


def test_an_older_store_is_read_without_being_migrated(folder, filled, install):
    before = (folder / "hmas.db").read_bytes()
    install(TABLE)
    assert run(folder, "rows('SELECT * FROM orders')", opening="open_for_reading") == "[]"
    assert verified(folder)["records"] == 6
    assert (folder / "hmas.db").read_bytes() == before


@pytest.mark.parametrize("bad", ['chained_table("verifications", {})', 'chained_table("t", {"id": str})'])
def test_a_failed_migration_names_its_plugin_and_changes_nothing(folder, filled, install, bad):
    install(TABLE, bad)
    done = hmas("store", "prune", "--max-size", "0", cwd=folder)
    assert done.returncode == 2
    assert "Plugin orders: a migration" in done.stderr
    with Store.open(folder) as store:
        assert "orders" not in store.database.tables()
