import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2

from api import places
from api.places import MB, Place, Places, memory_for, needs_of
from tests.harness.servers import wait_until

WAITERS = """
    SELECT count(*) FROM pg_locks
    WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
"""


def test_messages_that_wait_for_a_lock_hold_up_nothing_and_all_arrive(person, instance):
    def send(number):
        return person.ok(
            "POST", "/phone/messages", json={"from": "Ann", "text": f"Parcel {number}"}
        )["outcome"]

    with ThreadPoolExecutor(80) as pool, instance.new_person() as other:
        with person.transaction() as importing:
            importing.lock_events()
            outcomes = pool.map(send, range(80))
            wait_until(lambda: importing.sql(WAITERS).scalar() >= places.CHANGES_A_ROUTE)
            try:  # a phone that gives up waiting
                person.post("/phone/messages", json={"from": "Ann", "text": "Late"}, timeout=1)
            except httpx2.ReadTimeout:
                assert instance.is_healthy() and person.search("parcel") == []
            assert person.write("/todos", title="Milk") and other.add("Hello")
            assert importing.sql(WAITERS).scalar() == places.CHANGES_A_ROUTE
        assert list(outcomes) == ["stored"] * 80
    wait_until(lambda: len(person.items("/events", kind="message", limit=200)) == 81)


def test_slow_senders_hold_no_place_and_leave_nothing_in_clear(person, instance):
    form = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    kinds = {"uploads/batch": "multipart/form-data; boundary=b", "events": "application/json"}

    def scratch_files():
        opened = Path(f"/proc/{instance.part('API').pid}/fd").iterdir()
        return [each for each in opened if each.resolve().is_relative_to(instance.home.resolve())]

    with ExitStack() as stalled:
        for path, kind in [*kinds.items()] * places.CHANGES_A_ROUTE:
            sender = stalled.enter_context(socket.create_connection(("127.0.0.1", instance.port)))
            head = (
                f"POST /api/v1/{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {kind}\r\n"
                f"Authorization: Bearer {person.token}\r\nContent-Length: {40 * MB}\r\n\r\n"
            )
            sender.sendall(f"{head}{form}{'gooseberry' * 150_000}".encode())
        texts = [b"first " * 100_000, b"", b"second " * 100_000]
        files = [("file", ("a.txt", text)) for text in texts]
        first, empty, second = person.ok("POST", "/uploads/batch", files=files)["items"]
        assert person.add(" " * 2 * MB) and empty["error"]
        assert [person.get(f"/uploads/{f['id']}/file").content for f in (first, second)] == texts[
            ::2
        ]
        if Path("/proc/self/fd").exists():
            wait_until(lambda: len(scratch_files()) >= 2 * places.CHANGES_A_ROUTE)
            assert not any(b"gooseberry" in path.read_bytes() for path in scratch_files())


def granted(*requests, leaving=()):
    async def run():
        shared = Places()
        asked = [Place(shared) for _ in requests]
        tasks = [
            asyncio.create_task(p.take(needs)) for p, needs in zip(asked, requests, strict=True)
        ]
        await asyncio.sleep(0)
        for number in leaving:
            asked[number].give_up()
        for task in tasks:
            task.cancel()
        return [number for number, place in enumerate(asked) if place.granted.is_set()]

    return asyncio.run(run())


def test_large_bodies_take_turns_and_each_user_gets_one():
    def upload(user_id, size=40 * MB):
        return memory_for(user_id, size, is_files=True)

    requests = [upload(1), upload(1), upload(1, MB), upload(2), upload(3)]
    assert granted(*requests) == [0, 2, 3]
    assert granted(*requests, leaving=[3]) == [0, 2, 3, 4]
    assert granted(*requests, leaving=[1, 0]) == [0, 2, 3, 4]


def test_a_user_with_no_place_gets_one_however_many_others_wait():
    flood = [needs_of(user_id, "POST", "/messages") for user_id in range(6) for _ in range(50)]
    stop, newcomer = needs_of(0, "POST", "/conversations/1/stop"), needs_of(9, "POST", "/messages")
    *waiting, first, second = granted(*flood, stop, newcomer, newcomer)
    assert (len(waiting), first, second) == (places.SHARED, 300, 301)
