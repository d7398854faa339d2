import pytest

from fuzzing.readers import FOUND, READERS, SAMPLES, read


@pytest.mark.parametrize("name", READERS)
def test_the_samples_that_fuzzing_starts_from_are_valid(name, tmp_path):
    assert {read(name, sample.read_bytes(), tmp_path) for sample in (SAMPLES / name).iterdir()} == {"read"}


@pytest.mark.parametrize("file", sorted(FOUND.glob("*/*")), ids=lambda file: f"{file.parent.name}/{file.name}")
def test_an_input_that_crashed_a_reader_is_read_or_refused(file, tmp_path):
    assert read(file.parent.name, file.read_bytes(), tmp_path) in ("read", "refused")
