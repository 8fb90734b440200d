from concurrent.futures import ThreadPoolExecutor

import pytest

from lifeloom.core import clock
from lifeloom.core.errors import PostponedError
from lifeloom.services.events.models import Upload
from lifeloom.services.intake import large_reads
from lifeloom.services.intake.large_reads import LARGE_BYTES, PATIENCE, turn_for
from tests.harness.servers import wait_until


def read(home, size=LARGE_BYTES + 1, **fields):
    with turn_for(home, Upload(size=size, **fields)):
        return True


def test_a_large_file_waits_for_another_until_that_pauses(tmp_path, monkeypatch):
    with ThreadPoolExecutor(1) as pool, turn_for(tmp_path, Upload(size=LARGE_BYTES + 1)):
        assert read(tmp_path, LARGE_BYTES)
        waiting = pool.submit(read, tmp_path)
        wait_until(lambda: large_reads.pause() or waiting.done())
        assert waiting.result()
        monkeypatch.setattr(large_reads, "WAIT_SECONDS", 0)
        with pytest.raises(PostponedError):
            read(tmp_path)


def test_a_large_file_waits_a_while_for_those_that_are_coming_in(tmp_path):
    with large_reads.receiving(tmp_path), large_reads.receiving(tmp_path):
        with pytest.raises(PostponedError):
            read(tmp_path)
        assert read(tmp_path, LARGE_BYTES) and read(tmp_path, created_at=clock.now() - PATIENCE)
    assert read(tmp_path)
