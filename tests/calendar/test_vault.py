"""A folder of notes: reading it, following it, and adding to it."""

import json
import os
import shutil
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.core.accounts.users import owner_id
from lifeloom.core.errors import ConflictError, ForbiddenError, InvalidError
from lifeloom.core.paging import Paging
from lifeloom.features.vault import daily_notes, folder, links
from lifeloom.features.vault.markdown import read_note
from lifeloom.services.events.stream import delete_event
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import search
from lifeloom.services.sources import managing
from tests.calendar.conftest import undo, use
from tests.conftest import Account
from tests.sources.conftest import Connected, events_of

TRIP = "We land in Guilin on Friday, then take the boat down the river to Yangshuo.\n"


class Vault(Connected):
    def __init__(self, account, root):
        root.mkdir()
        self.root = root
        super().__init__(account, "vault", {"folder": str(root)})

    def write(self, path, text):
        (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    @property
    def notes(self):
        return {each.title: each for each in events_of(self.account, kind="note")}

    def search(self, words):
        with self.account.transaction() as tx:
            return [hit.title for hit in search(tx, Query(words), Paging()).items]


@pytest.fixture
def owner(app):
    return Account(app, owner_id(app))


@pytest.fixture
def vault(owner, tmp_path):
    yield (connected := Vault(owner, tmp_path / "vault"))
    with owner.transaction() as tx:
        managing.remove(tx, connected.id, erase=True)


def test_front_matter_dates_and_links():
    text = (
        "\ufeff---\r\ntitle: 桂林行\r\ntags: [travel]\r\naliases:\r\n  - Guilin\r\n"
        "date: 2026/3/5\r\nwith: [[Mei]]\r\n---\r\n"
        "See [[Hotels#Cheap|this]], [list](../Packing%20list.md), `[[code]]`."
    )
    note = read_note("trips/Plan.md", text.encode())
    assert (note.title, note.written_at.date()) == ("桂林行", date(2026, 3, 5))
    assert note.text.startswith("See [[Hotels")
    assert "tags: travel" in note.text
    assert note.names == {"plan", "trips/plan", "guilin"}
    assert note.links == {"hotels", "packing list", "mei"}
    assert read_note("2026年3月5日.md", b"").written_at.date() == date(2026, 3, 5)
    assert "a: [b" in read_note("a.md", b"---\na: [b\n---\ntext").text


def test_hostile_front_matter_stays_small():
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60))]
    for matter in "\n".join(lines), "a: &a [*a]", "a: " + "[" * 9000 + "]" * 9000:
        assert len(read_note("a.md", f"---\n{matter}\n---\nBody".encode()).text) < 500_000


@given(st.text("-:[]{}&*!|>#'\"\n a1桂é", max_size=40))
def test_any_front_matter_leaves_the_body_readable(matter):
    assert "下周去桂林" in read_note("a.md", f"---\n{matter}\n---\n下周去桂林".encode()).text


@pytest.mark.parametrize(
    ("path", "text", "is_own"),
    [
        ("Diary.md", "I like https://example.org a lot.", True),
        ("Page.md", "---\nsource: https://example.org\n---\nI am the author.", False),
        ("Clippings/Page.md", "I am the author.", False),
        ("Page.md", "原文：https://example.org\n\n我是作者。", False),
    ],
)
def test_clippings_are_not_the_users_words(path, text, is_own):
    assert read_note(path, text.encode()).own_words == is_own


def test_only_the_owner_names_a_folder_and_it_must_exist(account, owner, tmp_path):
    with pytest.raises(ForbiddenError):
        Connected(account, "vault", {"folder": str(tmp_path)})
    for wrong in {"folder": str(tmp_path / "absent")}, {"folder": "."}, {"folder": "/\0"}:
        with pytest.raises(InvalidError, match="not a folder"):
            Connected(owner, "vault", wrong)
    with pytest.raises(InvalidError, match="inside the vault"):
        Connected(owner, "vault", {"folder": str(tmp_path), "saved_folder": "../out"})
    assert use(account, "save_note", title="A", content="B").status == "refused"


def test_a_rescan_opens_only_what_changed(vault, tmp_path, monkeypatch):
    vault.write("trips/Trip.md", TRIP + "[[酒店]]")
    vault.write("酒店.MD", "下周去桂林订Hilton酒店，记得提前确认房间。".encode("gb18030"))
    vault.write(".trash/Old.md", "hidden")
    vault.write(os.fsdecode(b"caf\xe9.md"), "An odd name")
    (tmp_path / "Outside.md").write_text("outside")
    (vault.root / "Link.md").symlink_to(tmp_path / "Outside.md")
    (vault.root / "loop").symlink_to(tmp_path)
    os.mkfifo(vault.root / "pipe.md")
    assert vault.sync().received == 3
    assert (vault.search("桂林"), vault.search("Yangshuo")) == (["酒店"], ["Trip"])
    with vault.account.transaction() as tx:
        assert [each.title for each in links.links_of(tx, vault.notes["Trip"].id).links] == ["酒店"]
    assert "Linked from: Trip" in use(vault.account, "read_note", name="[[酒店]]").result.text

    opened, read, before = [], folder.read, vault.notes["Trip"]
    monkeypatch.setattr(folder, "read", lambda root, path: opened.append(path) or read(root, path))
    vault.sync()
    vault.write("trips/Trip.md", "---\nsource: a blog\n---\nNow Lijiang.")
    vault.sync()
    assert opened == ["trips/Trip.md"]
    assert (vault.search("Lijiang"), vault.search("Yangshuo")) == (["Trip"], [])
    after = vault.notes["Trip"]
    assert (after.id, before.own_words, after.own_words) == (before.id, True, False)


def test_a_renamed_note_keeps_its_event_and_a_deleted_one_goes(vault):
    file = vault.write("Trip.md", TRIP)
    vault.write("Other.md", "Something else")
    vault.sync()
    event_id = vault.notes["Trip"].id
    shutil.copy(file, vault.root / "Guilin.md")
    file.unlink()
    vault.sync()
    assert vault.notes["Guilin"].id == event_id

    (vault.root / "Guilin.md").rename(vault.root / "Boat.md")
    vault.write("Boat.md", TRIP + "Bring a hat.")
    vault.write("Trip.md", "A new note under the old name")
    (vault.root / "Other.md").unlink()
    vault.sync()
    assert vault.notes.keys() == {"Boat", "Trip"}
    assert (vault.notes["Boat"].id, vault.search("hat")) == (event_id, ["Boat"])

    with vault.account.transaction() as tx:
        delete_event(tx, event_id)
    file = vault.write("Boat.md", TRIP + "Edited.")
    vault.sync()
    file.rename(vault.root / "Back.md")
    vault.sync()
    assert vault.notes.keys() == {"Trip"}


def test_an_unmounted_folder_wipes_nothing_and_takes_no_note(vault, tmp_path):
    vault.write("Trip.md", TRIP)
    vault.sync()
    vault.root.rename(tmp_path / "away")
    assert "not a folder" in vault.sync().error
    vault.root.mkdir()
    assert "holds no notes" in vault.sync().error
    assert use(vault.account, "save_note", title="A", content="B").status == "refused"
    assert vault.notes.keys() == {"Trip"}
    (tmp_path / "away").rename(vault.root)
    assert (vault.sync().state, vault.view.received) == ("ok", 1)


def test_an_unreadable_note_is_set_aside(vault):
    vault.write("Trip.md", TRIP)
    os.truncate(vault.write("Vast.md", ""), folder.MAX_NOTE_BYTES + 1)
    assert (vault.sync().unread, vault.sync().unread, vault.notes.keys()) == (1, 1, {"Trip"})
    vault.write("Vast.md", "Small now")
    assert (vault.sync().unread, vault.search("small")) == (0, ["Vast"])
    os.truncate(vault.root / "Vast.md", folder.MAX_NOTE_BYTES + 1)
    assert vault.sync().unread == 1
    (vault.root / "Vast.md").unlink()
    assert (vault.sync().unread, vault.notes.keys()) == (0, {"Trip"})


def test_the_daily_note_follows_obsidian_and_undo_spares_later_edits(vault, time_travel):
    time_travel.moment = datetime.fromisoformat("2030-01-07T12:00Z")
    settings = {"folder": "Journal/", "format": "YYYY/MM/YYYY-MM-DD ddd", "template": "Day"}
    vault.write(".obsidian/daily-notes.json", json.dumps(settings))
    vault.write("Day.md", "# {{date:MMMM Do}}\n")
    file = vault.root / "Journal/2030/01/2030-01-07 Mon.md"
    first = use(vault.account, "append_daily_note", text="Ran by the canal")
    assert file.read_text().startswith("# January 7th\n\nRan by the canal\n")
    assert vault.search("canal") == [file.stem]
    assert not vault.notes[file.stem].own_words
    undo(vault.account, first)
    assert (file.exists(), vault.notes) == (False, {})

    file.write_bytes(b"Mine\r\nno line end")
    second = use(vault.account, "append_daily_note", text="Added")
    file.write_bytes(b"Before\r\n" + file.read_bytes() + b"After")
    undo(vault.account, second)
    assert file.read_bytes() == b"Before\r\nMine\r\nno line end\nAfter"

    third = use(vault.account, "append_daily_note", text="A draft")
    file.write_bytes(edited := file.read_bytes().replace(b"A draft", b"My own words"))
    with pytest.raises(ConflictError):
        undo(vault.account, third)
    assert file.read_bytes() == edited
    assert (vault.sync().state, len(vault.notes)) == ("ok", 2)


def test_a_saved_note_replaces_nothing_and_loads_nothing(vault):
    mine = vault.write("Lifeloom/Plan.md", "Mine")
    content = "![a](https://example.org/a.png) <img src=x> <% run %>\n```dataviewjs\nrun()\n```"
    saved = use(vault.account, "save_note", title="Plan", content=content)
    text = (vault.root / "Lifeloom/Plan 2.md").read_text()
    assert not any(active in text for active in ("![", "<img", "<%", "```dataviewjs"))
    undo(vault.account, saved)
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "Mine")


def test_tools_stay_inside_the_vault(vault, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for title in "../../outside/a", str(outside / "a"), "..", ".hidden", "a\0b", "CON", "桂" * 200:
        assert use(vault.account, "save_note", title=title, content="x").status == "done"
    assert {file.parent for file in tmp_path.rglob("*.md")} == {vault.root / "Lifeloom"}
    assert len(vault.notes) == 7

    (vault.root / "Lifeloom").rename(vault.root / "Saved")
    (vault.root / "Lifeloom").symlink_to(outside)
    assert use(vault.account, "save_note", title="A", content="x").status == "refused"
    (outside / "target").write_text("untouched")
    (vault.root / "today.md").symlink_to(outside / "target")
    for settings in {"folder": "../outside"}, {"format": "[today]"}, {"folder": ".obsidian"}:
        vault.write(daily_notes.SETTINGS, json.dumps(settings))
        assert use(vault.account, "append_daily_note", text="x").status == "refused"
    assert [file.read_text() for file in outside.iterdir()] == ["untouched"]


def test_a_templates_times_are_filled_in_and_an_unknown_field_is_left(tmp_path):
    (tmp_path / ".obsidian").mkdir()
    (tmp_path / daily_notes.SETTINGS).write_text('{"template": "Day"}')
    (tmp_path / "Day.md").write_text(
        "{{title}} {{time}} {{date:YYYY-MM-DDTHH:mm}} {{time:h a}} {{date:[W]W}} {{date:LLL}}"
    )
    now = datetime.fromisoformat("2030-01-07T21:05+08:00")
    assert daily_notes.daily_note(tmp_path, now, "en", "") == (
        "2030-01-07.md",
        "2030-01-07 21:05 2030-01-07T21:05 9 pm W2 {{date:LLL}}",
    )
