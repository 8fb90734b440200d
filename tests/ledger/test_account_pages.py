"""A doubtful file, and then its account, in the running product."""

from playwright.sync_api import expect

MARKED = (
    "Date,Payee,Amount,Way,Status\n03/10/2026,<b>Deli</b>,12.50,P,Done\n"
    "05/10/2026,Anna,70.00,Q,Done\n06/10/2026,Hotel,90.00,P,Pending\n09/10/2026,Garage,18.00,P,Done\n"
)


def test_one_screen_books_what_it_shows(page, person):
    page.goto("/ledger")
    file = {"name": "joint.csv", "mimeType": "text/csv", "buffer": MARKED.encode()}
    page.set_input_files("#statements", file)
    expect(page.get_by_text("Nothing is booked yet")).to_be_visible()
    expect(page.get_by_text("Pending, failed or cancelled")).to_be_visible()
    screen = page.locator("#screen:not([aria-busy])")
    screen.get_by_label("Way").select_option("direction")
    screen.get_by_label("Dates").select_option("dmy")
    screen.get_by_label("“P” means").select_option("out")
    screen.get_by_label("“Q” means").select_option("in")
    screen.get_by_label("Garage").uncheck()
    expect(screen.locator(".figures dd")).to_have_text(["$12.50", "$70.00", "$57.50"])
    assert person.items("/ledger/entries") == []
    page.get_by_role("button", name="Book it").click()
    page.get_by_text("Read as you said").wait_for()
    expect(page.get_by_role("link", name="2 left out")).to_be_visible()
    assert [(e["day"], e["direction"]) for e in person.items("/ledger/entries")] == [
        ("2026-10-05", "in"),
        ("2026-10-03", "out"),
    ]

    [account] = person.items("/ledger/accounts")
    person.write(f"/ledger/accounts/{account['id']}/balances", amount="100", day="2026-10-01")
    page.goto(f"/ledger/accounts/{account['id']}")
    page.get_by_label("Balance (a debt").fill("139.50")
    page.get_by_label("At the end of").fill("2026-10-05")
    page.get_by_role("button", name="Enter the balance").click()
    expect(page.get_by_text("The bank has $18.00 less.")).to_be_visible()
    page.goto("/ledger/accounts")
    expect(page.get_by_text("Differs by $18.00")).to_be_visible()


def test_the_same_on_the_command_line(person, tmp_path):
    def run(*arguments):
        done = person.instance.run(*arguments, URL=person.instance.url, TOKEN=person.token)
        return done.stdout

    (path := tmp_path / "a.csv").write_text(MARKED)
    assert "Nothing is booked yet" in run("import", str(path), "--wait", "--account", "Joint")
    [waiting] = person.items("/ledger/imports")
    check = ("ledger", "check", waiting["id"], "--date-order", "dmy", "--column", "3=direction")
    check += ("--direction", "P=out", "--direction", "Q=in")
    assert "In 70.00, out 30.50 USD" in run(*check)
    assert "Joint: 3 payments" in run(*check, "--book")
    assert "-5.00 USD" in run("ledger", "account", "joint", "--rename", "Ours", "--balance", "-5")
