import pytest

from hmas.batteries.checking import check_task
from hmas.batteries.reading import read_battery
from hmas.batteries.scaffold import new_battery
from hmas.batteries.writing import drafting, write_file
from hmas.harness.errors import InputError


def test_a_new_battery_is_sound_as_it_is(tmp_path):
    new_battery(tmp_path / "deep" / "mine")
    battery = read_battery(tmp_path / "deep" / "mine")
    assert [check_task(task, confined=False) for task in battery.tasks] == [None] * 6
    assert sum(task.is_in_a_repository for task in battery.tasks) == 1
    assert not battery.warnings


@pytest.mark.parametrize("make", ["mkdir", "touch", "link"])
def test_nothing_that_exists_is_written_over(tmp_path, make):
    taken = tmp_path / "taken"
    taken.symlink_to("nowhere") if make == "link" else getattr(taken, make)()
    with pytest.raises(InputError, match="exists already"):
        new_battery(taken)
    assert list(tmp_path.rglob("*")) == [taken]


def test_nor_is_what_appears_meanwhile(tmp_path):
    with pytest.raises(InputError, match="exists already"), drafting(tmp_path / "a.jsonl") as draft:
        draft.write_text("ours")
        (tmp_path / "a.jsonl").write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "new" / "battery") as draft:
        write_file(draft / "half.toml", b"")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_told_with_the_battery(tmp_path):
    with pytest.raises(InputError, match="mine: cannot write the battery: No space"), drafting(tmp_path / "mine"):
        raise OSError(28, "No space left on device")
