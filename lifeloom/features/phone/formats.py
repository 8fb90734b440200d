"""Reads a message in our own format, SmsForwarder's, or the Android SMS gateway app's."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from lifeloom.core.clock import Moment

Short = Annotated[str, Field(max_length=1000)]
# What follows the sender in SmsForwarder's default template.
_FORWARDED = re.compile(
    r"(?s)(?P<text>.*?)\n(?P<title>[^\n]*)\n(?:(?:SubId|UID)[：:][^\n]*\n)?"
    r"(?P<received_at>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\n[^\n]*)?"
)
# One that the phone's version does not know arrives as it was typed.
_PLACEHOLDER = re.compile(
    r"\[(?:from|title|msg|content|timestamp|[a-z]+_[a-z_]+(?::.*)?)]|%(?:from|text|\w+Stamp)%"
)
_PACKAGE = re.compile(
    r"(?:com|cn|org|net|io|me|tv|de|in|jp|uk|co|cmb)(?:\.\w+)+|[a-z]\w*(?:\.\w+){2,}"
)


class PhoneMessage(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    sender: Short = Field(alias="from", description="a number, a name, or an app's package name")
    text: str = Field(
        min_length=1,
        max_length=20_000,
        validation_alias=AliasChoices("text", "org_content", "content", "msg"),
    )
    received_at: Moment | None = Field(
        default=None, validation_alias=AliasChoices("received_at", "receivedStamp", "receive_time")
    )
    forwarded_at: Moment | None = Field(default=None, alias="timestamp")
    app: Short = Field(default="", description="set for a notification")
    title: Short = Field(default="", description="a notification's title")

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {
            name: value
            for name, value in given.items()
            if value not in (None, "") and not _PLACEHOLDER.fullmatch(str(value)[:80])
        }
        first, _, rest = str(fields.get("content", ""))[:30_000].partition("\n")
        if first == fields.get("from") and (found := _FORWARDED.fullmatch(rest.rstrip())):
            fields = found.groupdict() | fields
        return {"from": fields.get("app", "")} | fields if "app" in fields else fields

    @model_validator(mode="after")
    def _names_its_app(self) -> "PhoneMessage":
        self.app = self.app or (self.sender if _PACKAGE.fullmatch(self.sender) else "")
        self.title = self.title.partition("#####")[0] if self.app else ""  # or it names the SIM
        return self
