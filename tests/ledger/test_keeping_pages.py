"""Keeping the books in the browser and on the command line."""

from playwright.sync_api import expect


def test_categories_edits_splits_and_budgets(page, person):
    def filed():
        return [(each["category"], each["tags"]) for each in person.items("/ledger/entries")]

    for merchant, day in (("Tesco", 3), ("Qwop", 2), ("Uber", 1)):
        moment = f"2026-03-0{day}T10:00"
        person.write("/ledger/entries", amount=30, merchant=merchant, occurred_at=moment)
    person.settle()
    page.goto("/ledger/categories")
    page.get_by_label("New category").fill("<i>Pets</i>")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_label("Edit <i>Pets</i>").click()
    page.get_by_role("textbox", name="Name").fill("Cats/dogs")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("link", name="Cats/dogs")).to_be_visible()

    page.goto("/ledger")
    page.get_by_label("Category of Qwop").select_option("Cats/dogs")
    expect(page.locator(".filed option[selected]").nth(1)).to_have_text("Cats/dogs")
    page.get_by_label("Choose Tesco").check()
    page.get_by_label("Choose Qwop").check()
    page.get_by_label("Add tags").fill("Lisbon")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("link", name="#Lisbon")).to_have_count(2)
    page.get_by_label("Edit Uber").click()
    page.locator(".pickable").get_by_label("Tags").fill("work")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="#work")).to_be_visible()
    assert filed() == [
        ("groceries", ["Lisbon"]),
        ("Cats/dogs", ["Lisbon"]),
        ("transport", ["work"]),
    ]

    page.get_by_role("link", name="Tesco").click()
    page.get_by_text("Split between categories").click()
    page.get_by_label("Category of the part").select_option("health")
    page.get_by_label("Amount of the part").fill("12.5")
    expect(page.get_by_label("The rest", exact=True)).to_have_value("17.50")
    page.get_by_role("button", name="Apply").click()
    page.get_by_text("The entries are changed.").wait_for()

    page.goto("/ledger/budgets?month=2026-03")
    page.get_by_role("combobox", name="Category").select_option("health")
    page.get_by_label("Amount a month").fill("20")
    page.get_by_role("button", name="Set the budget").click()
    expect(page.get_by_text("$7.50 left")).to_be_visible()
    page.get_by_role("link", name="Health care").click()
    expect(page.get_by_text("of $30.00")).to_be_visible()

    def run(*arguments):
        done = person.instance.run(
            "ledger", *arguments, URL=person.instance.url, TOKEN=person.token
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    uber = person.items("/ledger/entries")[-1]["id"]
    run("categories", "rename", "Cats/dogs", "Pets")
    run("edit", uber, "--tag", "lisbon", "--untag", "work")
    run("split", uber, "Pets=4")
    assert "transport 26.00 + Pets 4.00 #lisbon" in run("--tag", "Lisbon")
    assert run("tags").split()[:2] == ["90.00", "USD"]
    assert "12.50 of 20.00" in run("budgets", "2026-03")
