from datetime import UTC, date
from zoneinfo import ZoneInfo

from lifeloom.features.calendar import occurrences
from lifeloom.services.gateway import audit
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.intake.uploads import accept
from lifeloom.services.intake.views import view_upload
from lifeloom.services.zone_change import set_zone


def vevent(*lines, uid="one", title="Review", start="DTSTART:20300107T090000Z"):
    given = [f"UID:{uid}" if uid else "", f"SUMMARY:{title}" if title else "", start, *lines]
    return "\r\n".join(["BEGIN:VEVENT", *filter(None, given), "END:VEVENT"])


def ics(*components, method=None):
    head = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:tests", *[f"METHOD:{method}"] * bool(method)]
    return "\r\n".join([*head, *components, "END:VCALENDAR", ""]).encode()


def upload(account, data, name="calendar.ics"):
    with account.transaction() as tx:
        upload_id = accept(tx, name, data).id
    account.work("read")
    with account.transaction() as tx:
        return view_upload(tx, upload_id)


def found(account, start="2030-01-01", end="2031-01-01", **options):
    with account.transaction() as tx:
        days = occurrences.days(tx, date.fromisoformat(start), date.fromisoformat(end))
        return occurrences.between(tx, *days, **options)


def agenda(account, *days, **options):
    """Each occurrence as its start in UTC, or its day, and its title."""
    return [
        f"{o.start:%m-%d} {o.title}"
        if o.all_day
        else f"{o.start.astimezone(UTC):%m-%d %H:%M} {o.title}"
        for o in found(account, *days, **options)
    ]


def live_in(account, zone):
    with account.transaction() as tx:
        set_zone(tx, ZoneInfo(zone))


def use(account, tool, door="chat", **arguments):
    return Gateway(account.app, account.user_id, own_tools(), Origin(door)).call(
        Call(tool, arguments)
    )


def undo(account, outcome):
    with account.transaction() as tx:
        audit.undo(tx, own_tools(), outcome.audit_id)
