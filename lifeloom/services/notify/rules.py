"""Which unasked pushes go out, and when."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import ClassVar, Literal

from pydantic import Field, field_validator
from sqlmodel import col, func, select

from lifeloom.core import clock, once
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import day_of, local_now, today
from lifeloom.core.app import Tx
from lifeloom.core.clock import LocalTime
from lifeloom.core.language import marked
from lifeloom.services.notify.models import Push, PushStatus

Mode = Literal["active", "shadow", "off"]


@dataclass(frozen=True)
class Rule:
    title: str
    cooldown: timedelta | None  # for one subject; None if no limit or quiet hours apply


RULES = {
    "notes": Rule(marked("New notes"), timedelta(days=3)),
    "found_dates": Rule(marked("Dates found in what you saved"), timedelta(hours=12)),
    "money": Rule(marked("Budgets and price rises"), timedelta(hours=12)),
    "sources": Rule(marked("A source has stopped"), timedelta(days=1)),
    "achievements": Rule(marked("Achievements"), timedelta(days=1)),
    "meetings": Rule(marked("Before a meeting"), None),
    "weekly": Rule(marked("The weekly health report"), None),
    "cap": Rule(marked("The daily cap is reached"), None),
    "digest": Rule(marked("The daily digest"), None),
    "approvals": Rule(marked("Requests for approval"), None),
}
_LIMITED = [name for name, rule in RULES.items() if rule.cooldown]
_NOT_SENT = ("shadow", "held", "withdrawn")


class PushOptions(preferences.Preferences):
    group: ClassVar[str] = "push"

    rules: dict[str, Mode] = Field(default={})
    daily_limit: int = Field(default=3, ge=0, le=100)
    quiet_from: LocalTime = time(22)
    quiet_until: LocalTime = time(7)  # the same as `quiet_from` means no quiet hours
    digest_at: LocalTime = time(8)

    @field_validator("rules")
    @classmethod
    def _are_known(cls, rules: dict[str, Mode]) -> dict[str, Mode]:
        if rules.keys() - RULES.keys():
            raise ValueError(f"the rules are {', '.join(RULES)}")
        return rules

    def mode(self, rule: str) -> Mode:
        return self.rules.get(rule, "active")


def judge(tx: Tx, rule: str, subject: int) -> tuple[PushStatus, datetime] | None:
    """What becomes of a push under this rule, and when; None if the rule is off."""
    options, cooldown = preferences.load(tx, PushOptions), RULES[rule].cooldown
    if (mode := options.mode(rule)) == "off":
        return None
    if mode == "shadow":
        return "shadow", clock.now()
    if cooldown is None:
        return "queued", clock.now()
    if once.has_happened(tx, f"restored {today(tx)}"):
        return "held", clock.now()  # it may repeat one that was sent after the backup
    tx.serialise("push rules")
    send_at = after_quiet_hours(local_now(tx), options)
    start, end = day_of(tx, send_at)
    sent = select(func.count()).where(
        col(Push.rule).in_(_LIMITED), col(Push.status).not_in(_NOT_SENT)
    )
    that_day = tx.exec(sent.where(Push.send_at >= start, Push.send_at < end)).one()
    lately = tx.exec(sent.where(Push.subject == subject, Push.send_at > send_at - cooldown)).one()
    return "held" if lately or that_day >= options.daily_limit else "queued", send_at


def after_quiet_hours(local: datetime, options: PushOptions) -> datetime:
    start, end, now = options.quiet_from, options.quiet_until, local.time()
    is_quiet = start <= now < end if start <= end else not end <= now < start
    if not is_quiet:
        return local
    return datetime.combine(local.date() + timedelta(days=now >= end), end, local.tzinfo)
