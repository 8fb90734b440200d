import io

import pytest
from PIL import Image

from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Paging
from lifeloom.services.intake import uploads
from lifeloom.services.search.filters import Query
from lifeloom.services.search.listing import Listing
from tests.pictures import screenshot

MIXED = "# 桂林行程\n\n周五入住 Hilton 酒店，订单号 G1234。"
PLAIN_ROWS = "2026-03-01,TESCO STORES LONDON,5.00\n" * 170


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MIXED, "utf-8"),
        (MIXED, "utf-8-sig"),
        (MIXED, "utf-16"),
        (MIXED, "gb18030"),
        ("买菜", "gb18030"),
        ("Café visit cost €5, “très bon”.", "cp1252"),
        ("ok", "ascii"),
        ("\x1b[32mok\x1b[0m 3 passed", "ascii"),
        ("£5", "utf-8"),
        ("✓", "utf-8"),
        ("Dinner with Ann in Lyon was lovely, we should go again 20°C", "utf-8"),
        ("Paid Müller", "cp1252"),
        ("20°C", "cp1252"),
        pytest.param(
            f"{PLAIN_ROWS}2026-03-02,星巴克,32.00\n{PLAIN_ROWS}end", "gb18030", id="sparse"
        ),
        pytest.param(
            f"{PLAIN_ROWS}2026-03-02,MÜLLER,32.00\n{PLAIN_ROWS}end", "cp1252", id="sparse"
        ),
    ],
)
def test_text_reads_the_same_however_it_was_saved(account, text, encoding):
    with account.transaction() as tx:
        uploads.accept(tx, "Notes.TXT", text.replace("\n", "\r\n").encode(encoding))
    account.work("read")
    with account.transaction() as tx:
        assert [(e.kind, e.text) for e in Listing(tx, Query()).page(Paging()).items] == [
            ("document", text)
        ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pdf", b"%PDF-1.7\ncut"),
        ("a.txt", bytes(range(256)) * 4),
        ("a.txt", b"\0\1" * 50),
        ("a.txt", "Lunch with Ann at noon".encode("utf-16-le")),  # with no byte order mark
        ("a.txt", MIXED.encode() * 9 + b"\xff" + MIXED.encode()),
        ("a.txt", MIXED.encode()[:-1]),
    ],
)
def test_an_unreadable_document_is_refused_at_once(account, name, data):
    with pytest.raises(InvalidError, match="then upload"), account.transaction() as tx:
        uploads.accept(tx, name, data)


def test_a_pdf_is_read_by_its_text_and_a_scan_by_ocr(person, browser):
    tab = browser.new_page()
    tab.set_content("<p>Tenancy agreement for the flat on Juniper Street</p>")
    typed = person.upload(tab.pdf(), "lease")
    scan = io.BytesIO()
    Image.open(io.BytesIO(screenshot(["Vaccination certificate"], (800, 600)))).save(scan, "PDF")
    scanned = person.upload(scan.getvalue(), "scan.pdf")
    person.settle()
    assert person.search("juniper")[0]["upload_id"] == typed
    assert person.search("vaccination")[0]["upload_id"] == scanned
