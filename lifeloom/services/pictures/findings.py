"""What the model says about a screenshot."""

from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from lifeloom.services.llm.structured import DROP_INVALID, LOWER_CASE, Text
from lifeloom.services.memory.candidates import Candidate

ANALYSE_KIND = "analyse"
# What a job follows to get the event of each analysed image, or of those that show something.
ANALYSED, DATES_SEEN, PAYMENTS_SEEN = "image analysed", "dates seen", "payments seen"

Category = Literal[
    "chat", "social", "shopping", "finance", "travel", "delivery", "health", "work", "study",
    "news", "entertainment", "food", "tool", "photo", "other",
]  # fmt: skip
Intent = Literal["reminder", "research", "reference", "note", "ignore"]


def _known_category(category: object) -> object:
    return category if category in get_args(Category) else "other"


class _Finding(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Entity(_Finding):
    name: str = Field(min_length=1)
    type: Text = Field(default="", description="person, organisation, place, product or code")

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Dated(_Finding):
    what: str = Field(min_length=1)
    when: str = Field(
        pattern=r"^\d{4}-\d\d-\d\d", description="YYYY-MM-DD, or YYYY-MM-DDTHH:MM in local time"
    )
    quote: Text = Field(default="", description="copied exactly from the source")
    confidence: float = Field(default=0.5, ge=0, le=1)


class Payment(_Finding):
    amount: Annotated[Decimal, Field(gt=0), WithJsonSchema({"type": "string"})]
    currency: Text = Field(default="", description="ISO 4217")
    kind: Annotated[Literal["expense", "income", "refund", "transfer", "repayment"], LOWER_CASE]
    merchant: Text = ""
    when: Text = Field(default="", description="as for dates, or empty")
    quote: Text = Field(default="", description="copied exactly from the screen")


class Analysis(_Finding):
    app: Text = Field(default="", description="the app or site shown, or empty")
    category: Annotated[Category, BeforeValidator(_known_category), LOWER_CASE] = "other"
    intent: Annotated[Intent, LOWER_CASE] = Field(description="why the user probably kept it")
    title: Text = Field(default="", description="at most ten words")
    summary: str = Field(min_length=1, description="one to three sentences with the key details")
    entities: Annotated[list[Entity], DROP_INVALID] = []
    confidence: float = Field(default=0.5, ge=0, le=1)
    text: Text = Field(default="", description="the screen's text; empty if OCR text was given")
    facts: Annotated[list[Candidate], DROP_INVALID] = Field(
        default=[], description="lasting facts about the user's own life; usually none"
    )
    dates: Annotated[list[Dated], DROP_INVALID] = Field(
        default=[], description="appointments and deadlines that concern the user"
    )
    payments: Annotated[list[Payment], DROP_INVALID] = Field(
        default=[], description="the user's completed payments; no prices or balances"
    )
