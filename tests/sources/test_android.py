"""The calls as the app makes them: no header, multipart forms, and a base with a trailing slash."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from api.android.markup import simplified
from lifeloom.core import clock
from lifeloom.features.phone import retries
from lifeloom.features.phone.sync_marks import Mark
from lifeloom.services.feed import notes
from tests.harness.fake_model import Say
from tests.pictures import encode

DEVICE = "Google_Pixel 8_ab12"
TAKEN = 1_780_000_000_000


def picture(shade):
    return encode(Image.new("L", (40, 40), shade), "PNG")


class AndroidApp(httpx2.Client):
    def __init__(self, person):
        super().__init__(verify=False, timeout=60)
        made = person.write("/tokens", name="Pixel", scope="device")
        self.id, self.token = made["id"], made["token"]
        self.base = f"{person.instance.url}/d/{self.token}/"

    def call(self, method, path, **options):
        return self.request(method, f"{self.base}/api{path}", **options).raise_for_status().json()

    def form(self, path, file=None, **fields):
        parts = {name: (None, str(value)) for name, value in fields.items()}
        return self.call("POST", path, files=({"file": file} if file else {}) | parts)

    def mark(self):
        return self.call("GET", "/photos/sync-state", params={"device_id": DEVICE})

    def upload(self, shade, media_id, taken):
        ids = {"device_id": DEVICE, "local_media_store_id": media_id, "original_timestamp": taken}
        return self.form("/photos/upload", ("a.jpg", picture(shade), "image/jpeg"), **ids)


@pytest.fixture
def android(person):
    with AndroidApp(person) as app:
        yield app


def test_onboarding_sync_and_shares(person, android, instance):
    assert android.call("GET", "/health") == {"status": "ok"}
    android.call("POST", "/push/register", json={"device_id": DEVICE, "token": DEVICE})
    assert android.mark()["last_synced_ts_ms"] == 0
    android.form("/photos/sync-state", device_id=DEVICE, since_ms=TAKEN - 5000, device_name="P")
    sent = [(1, 2**40, TAKEN), (1, 2**40, TAKEN), (2, 0, TAKEN + 9000), (3, 0, TAKEN + 9000)]
    assert [android.upload(*each)["dedup"] for each in sent] == [False, True, False, False]
    assert (android.mark()["last_synced_ts_ms"], android.mark()["total_synced"]) == (
        TAKEN - 5000,
        1,
    )
    *_, first = person.items("/uploads")
    assert (first["media_type"], first["occurred_at"][:10]) == ("image/png", "2026-05-28")
    person.ok("DELETE", f"/uploads/{first['id']}")
    assert android.upload(*sent[0])["dedup"] and len(person.items("/uploads")) == 2
    assert android.get(f"{instance.url}/d/wrong/api/health").status_code == 401
    assert android.get(f"{instance.url}/d/{person.token}/api/health").status_code == 403
    assert android.token not in instance.output and instance.files_holding(android.token) == []


def test_a_screenshot_goes_with_the_last_phone_unless_it_came_another_way(person):
    def remove(phone, erase):
        person.ok("DELETE", f"/sources/{phone.id}", params={"erase": erase})
        return len(person.items("/uploads"))

    with AndroidApp(person) as first, AndroidApp(person) as second, AndroidApp(person) as third:
        person.upload(picture(1))
        for shade in range(1, 7):
            first.upload(shade, shade if shade < 5 else 0, TAKEN)
        person.upload(picture(2))
        second.upload(3, 9, TAKEN), second.upload(4, 10, TAKEN), third.upload(4, 9, TAKEN)
        assert [remove(third, False), remove(first, True), remove(second, True)] == [6, 4, 3]


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), min_size=1, max_size=30))
def test_the_mark_loses_no_screenshot_and_catches_up(shots):
    """Each is taken some seconds after the last, and its first upload may fail."""
    mark, now, taken, stored, sent_again = Mark(), 1000.0, {}, set(), 0

    def cycle():
        nonlocal sent_again
        since = mark.report(now) // 1000
        for number, (second, fails) in taken.items():
            if second > since and fails:
                taken[number] = (second, False)
            elif second > since:
                sent_again += number in stored
                mark.note_upload(second * 1000, now, is_new=number not in stored)
                stored.add(number)

    for number, (pause, fails) in enumerate(shots):
        now += pause
        taken[number] = (int(now), fails)
        if number % 3 == 0:
            cycle()
    for _ in range(6):
        now += 60
        cycle()
    assert stored == set(taken) and mark.report(now) == taken[len(shots) - 1][0] * 1000


def test_chat_is_answered_once_however_often_it_is_sent(person, android, model):
    failed = android.form("/chat/send-with-file", message="Where is it?")
    assert failed["message"]["error_type"] == "llm_not_configured"
    android.call("DELETE", f"/chat/conversations/{failed['conversation_id']}")
    person.use(model)
    person.add("The parcel is in locker 12")
    model.delay = 0.2
    model.chat = lambda asked: (
        "Locker 12 [1]."
        if asked.results
        else Say(calls=[("search_knowledge", {"query": "parcel"})])
    )
    with ThreadPoolExecutor() as pool:
        sending = [
            pool.submit(android.form, "/chat/send-with-file", message="Where is it?") for _ in "abc"
        ]
    [reply, *retried] = [each.result() for each in sending]
    assert (
        retried == [reply, reply] and len(model.chats) == 2 and "error_type" not in reply["message"]
    )
    assert "- [1] The parcel is in locker 12 (2026-03-01)" in reply["message"]["content"]
    [listed] = android.call("GET", "/chat/conversations")["conversations"]
    assert (listed["last_message"], listed["message_count"]) == ("Where is it?", 2)
    shown = android.call("GET", f"/chat/conversations/{listed['id']}")["messages"]
    assert shown == [{"role": "user", "content": "Where is it?"}, reply["message"]]


def test_asking_the_same_again_is_a_new_turn_unless_the_app_timed_out(account, time_travel):
    def ask(after, delivered=True):
        time_travel.advance(seconds=after)
        with account.transaction() as tx:
            turn = retries.turn_for(tx, "go on", starts_conversation=False)
            retries.note_answer(tx, turn, delivered=delivered)
        return turn

    first, timed_out, again, cut_off, resent = ask(0), ask(181), ask(20), ask(20, False), ask(60)
    assert first == timed_out != again != cut_off == resent


def test_the_feed_pages_through_notes_that_share_a_time(person, android, time_travel):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    with person.transaction() as tx:
        made = [
            notes.add_note(tx, notes.Draft("digest", f"n{n}", "s", "[Go](/inbox)"))
            for n in range(7)
        ]
        made[2].pinned = True
    seen, page = [], {"has_more": True, "next_cursor": 0}
    while page["has_more"]:
        page = android.call(
            "GET",
            "/dynamics",
            params={"cursor": page["next_cursor"], "limit": 3, "category": "report"},
        )
        seen += page["items"]
    assert seen[0]["title"] == "n2" and sorted(n["title"] for n in seen) == [n.title for n in made]
    assert (seen[0]["content"], seen[0]["created_at"][-6:]) == ("Go", "+08:00")
    assert seen[0]["created_at"][14:16] == f"{clock.now():%M}"
    android.call("PUT", f"/dynamics/{seen[0]['id']}/read", json={})
    assert person.read(f"/notes/{made[2].id}")["read"]


def test_markdown_is_cut_down_to_what_the_app_shows():
    assert simplified("#### A\n```py\nx\n```\n| a || \\* |") == "### A\nx\n| a | – | * |"
