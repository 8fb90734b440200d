"""Copies a mailbox's new mail, and then its history, newest first. It changes nothing there."""

import imaplib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import batched
from typing import Any, NamedTuple

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.features.mail.arrivals import Arrival, in_commits
from lifeloom.features.mail.envelopes import Route
from lifeloom.features.mail.mailboxes import MAX_MAIL_BYTES
from lifeloom.features.mail.parsing import parse
from lifeloom.features.mail.reader import BATCH_BYTES, BATCH_MAILS
from lifeloom.features.mail.store import SENT_FOLDER, store
from lifeloom.services.remote.smtp import Mailer
from lifeloom.services.sources import items
from lifeloom.services.sources.connector import Link

SEARCH_WINDOW = 50_000  # imaplib refuses a line of more than a million bytes
MAX_REFUSED = 20  # mails of a folder; past that, the fault is the server's
_SKIPPED_FLAGS = {b"\\junk", b"\\trash", b"\\drafts"}
_HOLDS_NO_MAIL = {b"\\noselect", b"\\nonexistent"}
_SKIPPED_NAMES = {
    *("junk", "junk email", "junk e-mail", "spam", "trash", "bin", "drafts", "outbox"),
    *("deleted items", "deleted messages", "垃圾邮件", "垃圾箱", "已删除", "草稿箱", "病毒文件夹"),
}


class _Folder(NamedTuple):
    name: str
    flags: set[bytes]
    delimiter: str

    @property
    def leaf(self) -> str:
        return self.name.rpartition(self.delimiter)[2]

    @property
    def is_skipped(self) -> bool:
        return bool(self.flags & _SKIPPED_FLAGS) or self.leaf.casefold() in _SKIPPED_NAMES

    @property
    def is_sent(self) -> bool:
        return b"\\sent" in self.flags or bool(SENT_FOLDER.fullmatch(self.leaf))


def folders_to_read(client: Any, wanted: str) -> list[_Folder]:
    """Those named, or else all but spam, trash and drafts, and the folders inside these."""
    listed = [
        _Folder(str(name), {flag.lower() for flag in flags}, (mark or b"/").decode())
        for flags, mark, name in client.list_folders()
    ]
    if names := [name.strip() for name in wanted.replace("，", ",").split(",") if name.strip()]:
        known = {each.name.casefold(): each for each in listed}
        if missing := [name for name in names if name.casefold() not in known]:
            raise InvalidError(
                "There is no folder called $name. There are: $names.",
                name=missing[0],
                names=", ".join(each.name for each in listed)[:500],
            )
        return [known[name.casefold()] for name in names]
    if client.has_capability("X-GM-EXT-1"):  # Gmail's other folders are views of this one
        listed = [each for each in listed if b"\\all" in each.flags] or listed
    skipped = tuple(each.name + each.delimiter for each in listed if each.is_skipped)
    kept = (
        each
        for each in listed
        if not (each.flags & _HOLDS_NO_MAIL or (each.name + each.delimiter).startswith(skipped))
    )
    return sorted(kept, key=lambda each: each.name.upper() != "INBOX")


def try_folders(client: Any, wanted: str) -> None:
    for folder in folders_to_read(client, wanted)[:1]:
        client.select_folder(folder.name, readonly=True)


def sync_folders(link: Link[Any], client: Any) -> None:
    """A folder that the server refuses does not hold up the others."""
    refusal = None
    for folder in folders_to_read(client, link.config.folders):
        try:
            _sync_folder(link, client, folder)
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            refusal = error
    if refusal:
        raise refusal


def _sync_folder(link: Link[Any], client: Any, folder: _Folder) -> None:
    """The cursor holds the range of UIDs read so far; `low` is 0 once the history is in.

    Its `refused` are those in that range which the server would not hand over.
    """
    state = client.select_folder(folder.name, readonly=True)
    account = [link.config.address, state.get(b"UIDVALIDITY")]
    place = link.cursor.get(folder.name)
    if not (count := state.get(b"EXISTS", 0)):
        return
    if place is None or place["account"] != account:
        top = max(client.search(["*"]), default=0)
        place = {"account": account, "low": top + 1, "high": top}
    for uid in place.get("refused", []):
        for uids in _batches(client, [uid]):
            place = _fetch(link, client, folder, uids, place)
    if state.get(b"UIDNEXT", place["high"] + 2) > place["high"] + 1:
        found = client.search(["UID", f"{place['high'] + 1}:*"])  # always includes the last one
        for uids in _batches(client, sorted(uid for uid in found if uid > place["high"])):
            place = _fetch(link, client, folder, uids, place | {"high": max(uids)})
    if place["low"]:
        older = sorted(
            (uid for uid in _all_uids(client, count) if uid < place["low"]), reverse=True
        )
        for uids in _batches(client, older):
            place = _fetch(link, client, folder, uids, place | {"low": min(uids)})
        with link.transaction() as tx:
            link.advance(tx, link.cursor | {folder.name: place | {"low": 0}})


def _all_uids(client: Any, count: int) -> set[int]:
    """From the end, since a deletion meanwhile moves mail towards the start."""
    uids = set[int]()
    for last in range(count, 0, -SEARCH_WINDOW):
        end = "*" if last == count else last
        uids.update(client.search([f"{max(last - SEARCH_WINDOW, 0) + 1}:{end}"]))
    return uids


def _batches(client: Any, uids: Sequence[int]) -> Iterator[dict[int, int]]:
    """UIDs with their sizes, bounded in number and in bytes."""
    for group in batched(uids, BATCH_MAILS):
        sizes, batch, total = client.fetch(group, ["RFC822.SIZE"]), dict[int, int](), 0
        for uid in group:
            size = sizes.get(uid, {}).get(b"RFC822.SIZE", 0)
            if batch and total + size > BATCH_BYTES:
                yield batch
                batch, total = {}, 0
            batch[uid], total = size, total + size
        yield batch


def _fetch(
    link: Link[Any], client: Any, folder: _Folder, sizes: dict[int, int], place: dict[str, Any]
) -> dict[str, Any]:
    """Stores these mails with the folder's new place, which it returns."""

    def key_of(uid: int) -> str:
        return f"{folder.name} {place['account'][1]}/{uid}"

    earlier = set(place.get("refused", []))
    fetched, refused = _download(client, sizes, MAX_REFUSED - len(earlier - sizes.keys()))
    arrivals = []
    unread: list[tuple[int, bytes, Exception]] = [(uid, b"", why) for uid, why in refused.items()]
    for uid, fields in sorted(fetched.items()):
        if raw := fields.get(b"BODY[]") or fields.get(b"BODY[]<0>"):
            try:
                arrivals.append(
                    _arrival(raw, fields.get(b"INTERNALDATE"), is_whole=b"BODY[]" in fields)
                )
            except Exception as error:  # noqa: BLE001 - one mail must not stop the rest
                unread.append((uid, raw, error))
    place = place | {"refused": sorted(earlier - sizes.keys() | refused.keys())}
    *first, last = in_commits(arrivals)
    for some in first:
        with link.transaction() as tx:
            link.advance(tx, received=_store(tx, link, some, folder.is_sent))
    with link.transaction() as tx:
        for uid in earlier & (sizes.keys() - refused.keys()):
            items.settle(tx, link.id, key_of(uid))
        for uid, raw, reason in unread:
            items.set_aside(tx, link.id, key_of(uid), raw, reason)
        link.advance(tx, link.cursor | {folder.name: place}, _store(tx, link, last, folder.is_sent))
    return place


def _download(
    client: Any, sizes: dict[int, int], tolerated: int
) -> tuple[dict[int, Any], dict[int, Exception]]:
    """What was fetched, and what was refused. One damaged mail fails a whole FETCH."""
    is_huge = max(sizes.values()) > MAX_MAIL_BYTES  # and so alone; its text comes first
    parts = [f"BODY.PEEK[]<0.{BATCH_BYTES}>" if is_huge else "BODY.PEEK[]", "INTERNALDATE"]
    with suppress(imaplib.IMAP4.error):  # a broken connection fails again below
        return client.fetch(list(sizes), parts), {}
    fetched, refused = dict[int, Any](), dict[int, Exception]()
    for uid in sizes:
        try:
            fetched |= client.fetch([uid], parts)
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            refused[uid] = InvalidError(
                "The server would not hand this mail over ($reason). Each sync asks for it again.",
                reason=str(error)[:200],
            )
            if len(refused) > tolerated or len(refused) == len(sizes) > 1:
                raise
    return fetched, refused


def reread(link: Link[Any], key: str, raw: bytes) -> None:
    if raw:  # or else it was refused, and the sync that follows asks for it
        arrival = _arrival(raw, None)
        with link.transaction() as tx:
            link.advance(tx, received=_store(tx, link, [arrival]))


def _arrival(raw: bytes, received_at: datetime | None, *, is_whole: bool = True) -> Arrival:
    return Arrival.of(parse(raw), received_at or clock.now(), is_whole=is_whole)


def _store(tx: Tx, link: Link[Any], arrivals: list[Arrival], is_sent: bool = False) -> int:
    """Leaves out this user's notifications; another person's is mail like any other."""
    ours = (link.config.address.lower(), preferences.load(tx, Mailer).address.lower())
    theirs = [
        each
        for each in arrivals
        if each.mail.sent_id
        or not (each.mail.is_from_lifeloom and each.mail.sender.address.lower() in ours)
    ]
    return store(tx, theirs, Route(link.config.address, is_sent), source_id=link.id)
