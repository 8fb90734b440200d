import io

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError
from lifeloom.core.storage import overlapped
from lifeloom.features.backups import archive


@pytest.fixture(scope="module")
def quick():
    """Small frames, and no slow stretching of the passphrase."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "_cipher", lambda passphrase, salt: AESGCM(salt))
        patch.setattr(archive, "FRAME_BYTES", 32)
        yield


def written(contents, passphrase="x"):
    file = io.BytesIO()
    writer = archive.Writer(file, passphrase)
    for number, pieces in enumerate(contents):
        writer.add({"n": number}, pieces)
    writer.finish()
    return file.getvalue()


def read(data, passphrase="x"):
    return [b"".join(d) for _, d in archive.Reader(io.BytesIO(data), passphrase).entries()]


def test_the_passphrase_is_the_same_however_a_keyboard_spells_it():
    data = written([[b"private"]], "caf\u00e9 １２３")
    assert b"private" not in data and read(data, "cafe\u0301 123 ") == [b"private"]


@settings(max_examples=40)
@given(st.lists(st.lists(st.binary(max_size=100), max_size=4), max_size=4))
def test_what_is_written_is_read(quick, contents):
    assert read(written(contents)) == [b"".join(pieces) for pieces in contents]


def test_every_changed_byte_cut_and_addition_is_noticed_and_not_blamed_on_the_passphrase(quick):
    data = written([[b"a" * 70], [], [b"b"]])
    changed = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for bad in [*changed, *(data[:at] for at in range(len(data))), data + b"\0"]:
        with pytest.raises(InvalidError, match=r"damaged|not a Lifeloom backup"):
            read(bad)


def test_overlapping_keeps_the_order_and_few_large_files_in_memory():
    taken = []
    files = (taken.append(number) or number for number in range(100))
    for place, number in enumerate(overlapped(abs, files, lambda file: 5_000_000)):
        assert number == place and len(taken) <= place + 4
    assert place == 99
