"""The tool that sends mail."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import localise, reach_of
from lifeloom.core.app import Tx
from lifeloom.services.gateway.tool import EVERY_DOOR, Arguments, Result, ToolList
from lifeloom.services.remote.smtp import Address, Mailer, send_mail

TOOLS = ToolList()


class Mail(Arguments):
    to: Annotated[
        list[Address], BeforeValidator(lambda to: to.split(",") if isinstance(to, str) else to)
    ] = Field(min_length=1, max_length=50, description="bare addresses")
    subject: str = Field(max_length=500, pattern=r"^[^\x00-\x1f\x85\u2028\u2029]*$")
    body: str = Field(max_length=100_000, description="plain text")


def _preview(tx: Tx, mail: Mail) -> str:
    return localise(
        tx,
        "Send an email\nFrom: $sender\nTo: $to\nSubject: $subject\n\n$body",
        sender=preferences.load(tx, Mailer).sender,
        to=", ".join(mail.to),
        subject=mail.subject,
        body=mail.body,
    )


@TOOLS.outside(
    "standard",
    doors=EVERY_DOOR,
    is_available=lambda tx: preferences.load(tx, Mailer).is_set,
    preview=_preview,
)
def send_email(tx: Tx, mail: Mail) -> Result:
    """Send an email. The user is shown it and approves it first, so do not ask them yourself."""
    refused = send_mail(
        preferences.load(tx, Mailer), mail.to, mail.subject, mail.body, reach_of(tx)
    )
    text = localise(
        tx, "Sent to $to.", to=", ".join(each for each in mail.to if each not in refused)
    )
    if refused:
        text += " " + localise(tx, "The server refused $to.", to=", ".join(refused))
    return Result(text)
