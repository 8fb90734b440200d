"""The schedules of a WeCom calendar. WeCom lets an app read only calendars that it created."""

import json
from collections.abc import Iterator
from datetime import datetime, time, timedelta, timezone
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from lifeloom.core.errors import TooLargeError
from lifeloom.core.language import marked
from lifeloom.features.calendar import mirror
from lifeloom.features.calendar.entries import Fault, Reading, explained
from lifeloom.features.calendar.own_calendar import WEEKDAYS_RULE
from lifeloom.features.calendar.parts import LONGEST, Entry, Part
from lifeloom.features.calendar.rule_text import WEEKDAYS, read_rule
from lifeloom.features.calendar.rules import DAY_SECONDS
from lifeloom.features.calendar.zones import Observance
from lifeloom.services.remote.wecom_api import REFUSED_CREDENTIALS, WeComApp, WeComError
from lifeloom.services.sources.connector import Config, Connector, Link, Secret, SignInError

PAGE = 1000  # WeCom's limit, for listing and for details
MAX_SCHEDULES = 100_000
_RULES = {0: "FREQ=DAILY", 1: "FREQ=WEEKLY", 2: "FREQ=MONTHLY", 5: "FREQ=YEARLY", 7: WEEKDAYS_RULE}


class WeComCalendar(Config):
    corp_id: str = Field(min_length=1, max_length=100, title=marked("Company ID"))
    secret: Secret = Field(min_length=1, title=marked("The app's secret"))
    calendar_id: str = Field(
        default="",
        max_length=100,
        title=marked("Calendar ID"),
        description=marked("Of a calendar that this app created. WeCom lets it read no others."),
    )
    member: str = Field(
        default="",
        max_length=64,
        title=marked("Your WeCom account"),
        description=marked(
            "Without a calendar ID, a calendar called Lifeloom is created and shared with it."
        ),
    )

    @model_validator(mode="after")
    def _names_a_calendar(self) -> Self:
        if not (self.calendar_id or self.member):
            raise ValueError("give a calendar ID, or your WeCom account")
        return self


class _Repeats(BaseModel):
    is_repeat: bool = False
    repeat_type: int = 0
    repeat_until: int = 0
    is_custom_repeat: bool = False
    repeat_interval: int = 1
    repeat_day_of_week: list[int] = []  # 1 is Monday
    repeat_day_of_month: list[int] = []
    timezone: int = 8  # hours from UTC
    exclude_time_list: list[dict[str, int]] = []

    def as_rule(self) -> str:
        fields = [_RULES[self.repeat_type], f"UNTIL={self.repeat_until or ''}"]
        if self.is_custom_repeat:
            fields.append(f"INTERVAL={self.repeat_interval}")
            if self.repeat_type == 1:
                fields.append("BYDAY=" + ",".join(WEEKDAYS[n - 1] for n in self.repeat_day_of_week))
            if self.repeat_type == 2:
                fields.append("BYMONTHDAY=" + ",".join(map(str, self.repeat_day_of_month)))
        return ";".join(fields)


class _Schedule(BaseModel):
    schedule_id: str
    start_time: int = Field(ge=0, lt=2**32)
    end_time: int = Field(ge=0, lt=2**32)
    summary: str = ""
    description: str = ""
    location: str = ""
    status: int = 0  # 1 is cancelled
    is_whole_day: bool = False
    attendees: list[dict[str, Any]] = []
    reminders: _Repeats = _Repeats()


def _entry(given: object) -> Entry:
    schedule = _Schedule.model_validate(given)
    repeats, zone = schedule.reminders, timezone(timedelta(hours=schedule.reminders.timezone))

    def wall(timestamp: int | str) -> datetime:
        return datetime.fromtimestamp(int(timestamp), zone).replace(tzinfo=None)

    start, offset = wall(schedule.start_time), repeats.timezone * 3600
    seconds = min(max(schedule.end_time - schedule.start_time, 0), LONGEST.days * DAY_SECONDS)
    if schedule.is_whole_day:  # it ends at midnight, or a second before
        start = datetime.combine(start, time())
        seconds = max(-(-seconds // DAY_SECONDS), 1) * DAY_SECONDS
    rule = read_rule(repeats.as_rule(), start, wall) if repeats.is_repeat else None
    part = Part(
        start=start,
        seconds=seconds,
        zone=None if schedule.is_whole_day else (Observance(offset, offset),),
        all_day=schedule.is_whole_day,
        title=schedule.summary,
        location=schedule.location,
        status="cancelled" if schedule.status == 1 else "confirmed",
        rules=(rule,) if rule else (),
        skipped_days=tuple(wall(each["start_time"]).date() for each in repeats.exclude_time_list),
    )
    people = ", ".join(str(each.get("userid", "")) for each in schedule.attendees)
    details = "\n".join(filter(None, [schedule.location, people, schedule.description]))
    return Entry(f"wecom {schedule.schedule_id}", [part], details)


def _call(link: Link[WeComCalendar], path: str, body: dict[str, Any] | None) -> Any:
    """Without a body, it only tries the credentials."""
    app = WeComApp(link.app.settings.wecom_url, link.config.corp_id, link.config.secret)
    try:
        return app.call(path, body) if body else app.token()
    except WeComError as error:
        if error.code in REFUSED_CREDENTIALS:
            raise SignInError(
                "WeCom refused the company ID or the secret. Copy both from its admin console."
            ) from None
        raise


def _listed(link: Link[WeComCalendar], offset: int, limit: int) -> list[str]:
    body = {"cal_id": link.config.calendar_id, "offset": offset, "limit": limit}
    listed = _call(link, "oa/schedule/get_by_calendar", body).get("schedule_list") or []
    return [each["schedule_id"] for each in listed]


def _schedules(link: Link[WeComCalendar]) -> Iterator[dict[str, Any]]:
    """The list lacks whole days and skipped dates, so each page's details are asked for."""
    offset = 0
    while ids := _listed(link, offset, PAGE):
        yield from _call(link, "oa/schedule/get", {"schedule_id_list": ids})["schedule_list"]
        if (offset := offset + len(ids)) > MAX_SCHEDULES:
            raise TooLargeError("The calendar is too large. Split it by year.")


def _check(link: Link[WeComCalendar]) -> None:
    if link.config.calendar_id:
        _listed(link, 0, 1)
    else:
        _call(link, "gettoken", None)


def _create_calendar(link: Link[WeComCalendar]) -> None:
    member = link.config.member
    calendar = {
        "summary": "Lifeloom",
        "color": "#0F6F68",
        "admins": [member],
        "shares": [{"userid": member}],
    }
    created = _call(link, "oa/calendar/add", {"calendar": calendar})["cal_id"]
    with link.transaction() as tx:
        link.keep(tx, link.config.model_copy(update={"calendar_id": created}))


def _reading(schedules: Iterator[dict[str, Any]]) -> Reading:
    reading = Reading()
    for each in schedules:
        try:
            reading.entries.append(_entry(each))
        except (ValueError, LookupError, OverflowError) as error:
            raw = json.dumps(each).encode()
            reading.faults.append(Fault(f"wecom {each['schedule_id']}", "", explained(error), raw))
    return reading


def _sync(link: Link[WeComCalendar]) -> None:
    if not link.config.calendar_id:
        _create_calendar(link)
    present = mirror.by_uid(_reading(_schedules(link)))
    mirror.mirror(link, link.config.corp_id, present)


def _reread(link: Link[WeComCalendar], key: str, raw: bytes) -> None:
    reading = _reading(iter([json.loads(raw)]))
    if reading.faults:
        raise reading.faults[0].error
    mirror.keep_all(link, link.config.corp_id, mirror.by_uid(reading).values())


CONNECTOR = Connector(
    kind="wecom_calendar",
    title=marked("WeCom schedules"),
    about=marked("A WeCom calendar, through a self-built app that may use schedules."),
    config=WeComCalendar,
    name=lambda config: "WeCom",
    check=_check,
    place=lambda config: (config.corp_id, config.calendar_id, config.member),
    sync=_sync,
    reread=_reread,
)
