"""The tools that send mail, and that say which replies are open."""

import re
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.rows import has_any
from lifeloom.features.mail import replies, sending
from lifeloom.features.mail.models import Envelope
from lifeloom.features.mail.replies import DAYS, MAX_DAYS, Direction, OpenReply
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import EVERY_DOOR, Result, Source, ToolList
from lifeloom.services.llm.prompts import fence
from lifeloom.services.people.identity import identity_of
from lifeloom.services.remote.smtp import Mailer

SHOWN = 20  # in each direction
_REPLIES_CUE = re.compile(
    r"\bowes?\b.{0,25}\b(repl(y|ies)|answers?|responses?|e-?mails?)\b"
    r"|\b(unanswered|unreplied)\b"
    r"|\b(who|whom|which|what|any\w*)\b.{0,40}(\bnot|n['’]t|\bnever|\byet to|\bstill)\b.{0,15}"
    r"\b(answer(ed)?|repl(y|ied)|respond(ed)?|(got(ten)?|get|written|heard) back)\b"
    r"|\b(who|whom|which|what|any\w*)\b.{0,40}\b((need|have|got) to|should I|must I)"
    r" (answer|reply|respond|get back|chase)\b"
    r"|\b(wait(ing|s)?( for| on| to)?|await(ing|s)?|needs?)\b.{0,20}"
    r"\b(repl(y|ies)|answers?|responses?|hear back)\b(?! to\b)"
    r"|(谁|誰|哪些|哪个|什么|有没有).{0,12}(没|沒|未|要|该|等).{0,4}(回[复覆信我邮郵的？?]|回$|答复)"
    r"|(没|沒|未|欠|待).{0,4}(回[复覆信]|回.{0,3}(邮件|郵件|谁|誰))|等.{0,6}(回[复覆信]|答复)",
    re.I,
)
_HEADINGS: dict[Direction, str] = {
    "owed": "The user owes a reply",
    "awaited": "The user has had no answer",
}
_RULE = (
    "Rule (tell the user): mail of the last {days} days that asks something and has no answer in "
    "its thread. Not counted: copies, bulk or automatic mail, what thanks closed or the user "
    "dismissed."
)

TOOLS = ToolList(
    r"e-?mail|\b(?:send|reply|answer|write to|draft|forward|cc)\b|邮件|回复|回信|发给|抄送"
)


def _has_mail(tx: Tx) -> bool:
    return has_any(tx, Envelope)


@TOOLS.outside(
    "standard",
    doors=EVERY_DOOR,
    is_available=lambda tx: preferences.load(tx, Mailer).is_set,
    preview=sending.preview,
    topic=r"\b(send|draft|forward|cc|e-?mail (?!from)|write (to|back|an?)|reply to|respond to"
    r"|(tell|answer|ask) (?!me))"
    r"|(发|發|写|寫|回).{0,12}(邮件|郵件|信)|回[复覆](?!我)|转发|抄送|起草|告诉(?!我)",
)
def send_email(tx: Tx, mail: sending.Outgoing) -> Result:
    """Send an email. The user is shown it and approves it first, so do not ask them yourself."""
    refused = sending.send(tx, mail)
    reached = (each for each in dict.fromkeys([*mail.to, *mail.cc]) if each not in refused)
    text = localise(tx, "Sent to $to.", to=", ".join(reached))
    if refused:
        text += " " + localise(tx, "The server refused $to.", to=", ".join(refused))
    return Result(text)


@TOOLS.read("standard", is_available=_has_mail, cue=_REPLIES_CUE)
def list_open_replies(
    tx: Tx,
    days: Annotated[int, Field(ge=1, le=MAX_DAYS)] = DAYS,
    cursor: Annotated[int, Field(ge=0)] = 0,
) -> Result:
    """List the mail that the user owes a reply, and their own that has had no answer."""
    if not identity_of(tx).addresses:
        return Result("The user's own addresses are not known. They can give them in Settings.")
    found, parts, sources = replies.open_replies(tx, days), [], list[Source]()
    for direction, heading in _HEADINGS.items():
        own = [each for each in found if each.direction == direction]
        parts.append(f"{heading}: {len(own)}")
        if shown := own[cursor : cursor + SHOWN]:
            sources += [
                Source(each.event_id, f"{each.people[0]}: {each.subject}") for each in shown
            ]
            parts.append(fence("\n".join(_line(tx, each) for each in shown)))
        if own[cursor + SHOWN :]:
            parts.append(f"Go on with cursor={cursor + SHOWN}.")
    return Result("\n".join([*parts, _RULE.format(days=days)]), sources)


def _line(tx: Tx, reply: OpenReply) -> str:
    day, people = reply.asked_at.astimezone(zone_of(tx)).date(), ", ".join(reply.people[:3])
    others = f" and {len(reply.people) - 3} more" if reply.people[3:] else ""
    return f"{Source(reply.event_id).mark} {day} {people}{others}, {reply.subject}: {reply.request}"


def _restore(tx: Tx, undo: dict[str, Any]) -> None:
    if tx.get(Event, event_id := UUID(undo["id"])):
        replies.set_dismissed(tx, event_id, False)


@TOOLS.write(
    is_available=_has_mail,
    undo=_restore,
    topic=r"dismiss|already (answered|replied)|(no|n['’]t) need (to|an?) (repl|answer)|off the list"
    r"|不用回|不必回|忽略|已经回",
)
def dismiss_reply(tx: Tx, event_id: UUID) -> Result:
    """Take a mail off the open replies, until its thread moves again."""
    if not replies.set_dismissed(tx, event_id, True):
        return Result("It was dismissed already.")
    summary = localise(tx, "No reply is needed: $title", title=tx.need(Event, event_id).title)
    return Result("Dismissed.", summary=summary, undo={"id": str(event_id)})
