"""A calendar that is published at an address, such as Google's secret one."""

from datetime import timedelta

from pydantic import Field

from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.calendar import http, mirror
from lifeloom.features.calendar.entries import Reading, read_entries
from lifeloom.services.sources.connector import Config, Connector, Link, Secret

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Feed(Config):
    url: Secret = Field(
        min_length=1,
        title=marked("Calendar address"),
        description=marked(
            "It starts with https:// or webcal://. In Google Calendar, it is the secret address in "
            "iCal format. In Outlook and iCloud, publish the calendar."
        ),
    )
    title: str = Field(default="", max_length=200)  # what the calendar calls itself


def _fetch(link: Link[Feed], headers: dict[str, str]) -> http.Answer:
    url = http.address(link.config.url)
    with link.reach.client() as client:
        for _ in range(http.MAX_REDIRECTS):
            answer = http.send(client, "GET", url, headers=headers)
            if answer.status == 200 or (answer.status == 304 and headers):
                return answer
            if answer.location is None:
                raise answer.refusal()
            url = answer.location
    raise http.too_many_redirects(url)


def _read(answer: http.Answer) -> Reading:
    if b"BEGIN:VCALENDAR" not in answer.body[:20_000].upper():
        raise InvalidError(
            "That address gives a page, not a calendar. Copy the one for iCal or ICS instead."
        )
    if not (reading := read_entries(answer.body)).is_whole:
        raise InvalidError("The calendar arrived incomplete. Try again later.")
    return reading


def _check(link: Link[Feed]) -> None:
    link.config.title = _read(_fetch(link, {})).name


def _sync(link: Link[Feed]) -> None:
    url = link.config.url
    answer = _fetch(link, link.cursor["headers"] if link.cursor.get("url") == url else {})
    if answer.status == 304:
        return
    mirror.mirror(link, url, mirror.by_uid(_read(answer)))
    given = {ask: answer.headers.get(name, "") for name, ask in _VALIDATORS.items()}
    headers = {name: value for name, value in given.items() if value and value.isascii()}
    with link.transaction() as tx:
        link.advance(tx, {"url": url, "headers": headers})


CONNECTOR = Connector(
    kind="ics",
    title=marked("Calendar feed"),
    about=marked("A calendar's ICS address: Google, Outlook, iCloud, public holidays."),
    config=Feed,
    name=lambda feed: feed.title or http.address(feed.url).host,
    place=lambda feed: feed.url,
    check=_check,
    sync=_sync,
    every=timedelta(minutes=30),
    reread=lambda link, key, raw: mirror.reread(link, link.config.url, key, raw),
)
