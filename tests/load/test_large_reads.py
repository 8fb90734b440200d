import pytest

from lifeloom.core.errors import PostponedError
from lifeloom.services.intake import large_reads
from lifeloom.services.intake.large_reads import LARGE_BYTES, turn_for


def test_a_large_file_waits_for_another_but_not_for_a_slow_one(monkeypatch):
    monkeypatch.setattr(large_reads, "WAIT_SECONDS", 0)
    large = LARGE_BYTES + 1
    with turn_for(large), turn_for(LARGE_BYTES):
        with pytest.raises(PostponedError), turn_for(large):
            pass
        monkeypatch.setattr(large_reads, "TURN_SECONDS", 0)
        with turn_for(large), turn_for(large), pytest.raises(PostponedError), turn_for(large):
            pass
