"""Input that once crashed a process, or took minutes. `benchmarks.bombs` has the full sizes."""

import io
import zipfile

import pytest

from lifeloom.core.errors import LifeloomError, TooLargeError
from lifeloom.features.mail.html import TAGS_A_PIECE, text_of
from lifeloom.features.mail.parsing import parse
from lifeloom.services.intake import uploads, zips
from tests.harness.fake_model import Fail
from tests.proofs import bombs, fuzzing, samples

ZIPPED = {"a.ics": samples.calendar("Corner"), "a.fit": bytes(range(200))}
ZIPPED["a.csv"] = samples.statement("Corner")


def refusal(account, name, data):
    with pytest.raises(LifeloomError) as caught:
        fuzzing.upload(account, name, data)
    return str(caught.value)


@pytest.mark.parametrize("name", ZIPPED)
def test_a_zip_that_is_damaged_or_has_no_bound_is_refused(account, name):
    whole = samples.zipped({name: ZIPPED[name]})
    refusal(account, "a.zip", whole[:50] + whole[60:])  # its member starts before the file does
    flagged = whole[:7] + b"\x08" + whole[8:30] + b"\xff" + whole[31:]  # a name that is not UTF-8
    refusal(account, "a.zip", flagged)
    for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        assert "bzip2" in refusal(account, "a.zip", samples.zipped({name: ZIPPED[name]}, method))


def test_a_zip_of_too_many_files_is_not_listed(monkeypatch):
    monkeypatch.setattr(zips, "SMALL_DIRECTORY_BYTES", 1000)
    many = io.BytesIO(samples.zipped({str(number): b"" for number in range(100)}))
    with pytest.raises(TooLargeError), zips.opened(many):
        pass


@pytest.mark.parametrize(
    ("line", "words"),
    [(b"X:y\n" * 2_500_000, "too large"), (b"RDATE:" + b"20260302," * 20_000, "20,000 dates")],
    ids=["lines", "dates"],
)
def test_an_oversized_appointment_is_refused(account, line, words):
    assert words in refusal(account, "a.ics", bombs.event(line))


def test_a_pdf_that_needs_too_much_memory_is_refused_and_the_next_is_read(account):
    crowded = bombs.pdf(b"BT /F 9 Tf " + b"(a)Tj " * 4_000_000 + b"ET")
    assert "too much memory" in refusal(account, "a.pdf", crowded)
    fuzzing.upload(account, "a.pdf", bombs.pdf(b"BT /F 9 Tf (word) Tj ET"))


@pytest.mark.parametrize(
    "mail",
    [bombs.parts(1000, b""), bombs.html(b"\n" * 1_500_000), b"To: a\n" * 20_001 + b"\ntext"],
    ids=["parts", "lines", "headers"],
)
def test_a_mail_of_too_many_pieces_is_refused(mail):
    with pytest.raises(TooLargeError):
        parse(mail)


def test_a_mail_is_read_despite_an_address_of_nested_comments():
    assert parse(b"Subject: Hello\nTo: " + b"(" * 10_000 + b"\n\ntext").body == "text"


def test_a_long_table_keeps_every_cell_apart():
    cells = [f"c{number}" for number in range(TAGS_A_PIECE + 7)]
    page = "<table><tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</table><p>end"
    assert text_of(page).split() == [*cells, "end"]


def test_mail_within_mail_is_followed_once(account):
    with account.transaction() as tx:
        uploads.accept(tx, "a.eml", bombs.mail_in_mail(10))
    account.work("read")
    with account.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM uploads").scalar() == 2


def test_events_may_be_long_but_not_of_countless_values(person):
    crowded = b'{"events":[' + b"{}," * 300_000 + b"{}]}"
    assert person.post("/events", content=crowded).status_code == 413
    assert person.add('{"a,' * 300_000)


def test_health_data_of_empty_points_is_refused(account):
    hollow = b'{"data":{"metrics":[{"name":"x","data":[' + b"{}," * 50_000 + b"{}]}]}}"
    assert "not whole JSON" in refusal(account, "a.json", hollow)


def test_a_time_with_an_offset_that_no_place_has_is_kept(person):
    [event_id] = person.add("Far east", occurred_at="2026-03-02T00:00:00+23:00")
    assert person.read(f"/events/{event_id}")["occurred_at"].startswith("2026-03-01T01:00:00")


def test_a_model_that_is_unset_or_down_is_no_fault_of_the_server(person, model):
    model.outage = Fail(503)
    for route in ("/settings/model/test", "/settings/model/names"):
        unset = person.post(route, json={"base_url": "", "model": ""})
        assert unset.status_code == 424 and "No language model" in unset.text
    assert person.post("/settings/model/test", json=model.settings).status_code == 424
