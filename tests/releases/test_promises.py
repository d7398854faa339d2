"""What a release stored still opens, and what it offered is still there."""

import json

import pytest

from hmas.harness.store.store import Store

from releases.surface import FILE, surface
from support.releases import STORES, unpacked
from support.rules import answer


@pytest.mark.parametrize("archive", STORES, ids=lambda archive: archive.name)
def test_a_released_store_opens_whole_and_takes_more(archive, tmp_path):
    project = unpacked(archive, tmp_path)
    expected = json.loads((project.root / "expected.json").read_text())
    with Store.open(project.root / ".git/hmas") as store:
        assert {name: store.rows(f"SELECT count(*) FROM {name}")[0][0] for name in expected["rows"]} == expected["rows"]
    assert project.hmas("beat", "later").returncode == 0
    assert project.hmas("store", "verify", "--head", expected["head"]).returncode == 0
    assert "unreadable" not in [fact["kind"] for fact in answer(project, "health")["facts"]]
    assert "unproven" not in project.hmas("invariant", "show", "mean").stdout
    assert answer(project, "hermes", "show", 1)["attestation"]["status"] == "pass"
    assert answer(project, "research", "allocate")["strategies"][0]["tranches"] == 1


@pytest.mark.slow
def test_no_name_flag_setting_or_key_has_gone(tmp_path):
    promised = set(FILE.read_text().splitlines())
    assert len(promised) > 1000
    assert sorted(promised - surface(unpacked(STORES[0], tmp_path))) == []
