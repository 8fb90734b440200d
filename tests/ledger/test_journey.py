"""The ledger in the running product."""

from playwright.sync_api import expect

from tests.ledger.test_statements import zipped

STATEMENT = "Date,Payee,Amount\n01/02/2026,<b>Quillfish</b>,-12.50\n03/04/2026,Tesco,-3.00\n"


def test_from_a_locked_zip_to_a_report(page, person):
    page.goto("/ledger")
    expect(page.get_by_text("No entries yet")).to_be_visible()
    file = {"name": "bill.zip", "mimeType": "application/zip"}
    page.set_input_files("#statements", file | {"buffer": zipped({"a.csv": STATEMENT}, "s3cret")})
    page.get_by_label("Password of the file").fill("s3cret")
    page.get_by_role("button", name="Read it again").click()
    page.get_by_role("link", name="Check it").click()
    page.get_by_label("Dates").select_option("dmy")
    page.get_by_text("Apr 3, 2026").wait_for()
    page.get_by_role("button", name="Book it").click()
    page.get_by_text("2 new").wait_for()
    person.add("Card ending 1234 was charged $3.00 at TESCO.", occurred_at="2026-04-03T09:00:00Z")
    person.settle()
    assert [len(each["event_ids"]) for each in person.items("/ledger/entries")] == [2, 1]

    page.goto("/ledger")
    page.get_by_role("link", name="<b>Quillfish</b>").click()
    page.locator("select[name=category]").select_option("travel")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/ledger")
    page.goto("/ledger/report?month=2026-02")
    expect(page.get_by_role("link", name="Travel $12.50")).to_be_visible()
    for path in ("budgets", "recurring", "accounts", "?only=missed&kind=&start="):
        assert page.request.get(f"/ledger/{path}".replace("/?", "?")).ok
    printed = person.instance.run("ledger", "export", URL=person.instance.url, TOKEN=person.token)
    assert '"-12.50","USD","<b>Quillfish</b>","travel"' in printed.stdout
    assert person.instance.files_holding("Quillfish", "s3cret") == []


def test_odd_input_is_booked_or_refused(person):
    for body, status in (
        ({"amount": "NaN"}, 422),
        ({"amount": "0.0001"}, 422),
        ({"amount": "1", "currency": "zzz"}, 422),
        ({"amount": "1E+3", "occurred_at": "1000-01-01T00:00:00"}, 201),
        ({"amount": "1", "merchant": "\0", "occurred_at": "9000-12-31T00:00:00+23:00"}, 201),
    ):
        assert person.post("/ledger/entries", json=body).status_code == status, body
    for query, status in (
        ({"currency": "zzz"}, 422),
        ({"account": "9" * 19, "q": "\0"}, 200),
        ({"by": "account", "start": "1000-01-01", "end": "9000-12-31"}, 200),
    ):
        assert person.get("/ledger/sums", params=query).status_code == status, query
    assert person.read("/ledger/report", month="1970-01")["currencies"] == []
