"""Has the model write a story, and lets out only what has been checked.

A passage is shown once it is whole and names nothing to avoid. At the first that does, the call is
dropped and the story is written again from the last passage shown, so nothing is ever taken back.
One that breaks off goes on from there too. Only a story that the model ended is given back.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from lifeloom.features.stories.prompt import Brief
from lifeloom.features.stories.refusals import is_refusal
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.errors import GarbledError
from lifeloom.services.llm.messages import is_broken_off, is_filtered
from lifeloom.services.llm.prompts import without_thinking
from lifeloom.services.llm.wire import Request, is_cut_off

ATTEMPTS = 4
TITLE_CHARACTERS = 80
LONG_PARAGRAPH = 400  # characters; past this, it is let out by the sentence
_SENTENCE_END = re.compile(r"""[.!?]["”’']?(?=\s)|[。！？][”’」]?(?=[^”’」])|(?<=\S)(?=\s*\n)""")
_PARAGRAPH_END = re.compile(r"(?<=\S)(?=[^\S\n]*\n)")
_TITLE_MARKS = re.compile(r"^[#*\s]*(?:(?:title|标题|题目)\s*[:：])?[*\s《\"“]*|[*\s》\"”]*$", re.I)

type Emit = Callable[[str, str], None]  # `title` once, then `token`s


@dataclass(frozen=True)
class Draft:
    title: str
    text: str
    rewrites: int


class _FrighteningError(Exception):
    def __init__(self, words: list[str]) -> None:
        self.words = words


class _UnfinishedError(GarbledError):
    def __init__(self) -> None:
        super().__init__("The story broke off, and was not kept. Ask again, or for a shorter one.")


class _RefusedError(GarbledError):
    def __init__(self) -> None:
        super().__init__("The model would not tell this story. Try another wish.")


class _Listener:
    """What has been shown."""

    def __init__(self, brief: Brief, emit: Emit | None) -> None:
        self._avoided, self._emit = brief.avoided, emit
        self._heard = self.title = self.text = ""

    def hear(self, piece: str) -> None:
        self._heard += piece
        title, body = _titled(without_thinking(self._heard))
        held = body[len(self.text) :]
        # A paragraph is held whole, since its first sentences lead up to whatever it names.
        by_sentence = not self._avoided or len(held) > LONG_PARAGRAPH
        ends = list((_SENTENCE_END if by_sentence else _PARAGRAPH_END).finditer(held))
        if ends and body.startswith(self.text):
            if is_refusal(f"{title}\n{body[: len(self.text) + ends[-1].end()]}"):
                raise _RefusedError
            self.show(title, held[: ends[-1].end()])

    def conclude(self, reply: AIMessage, *, is_first: bool) -> None:
        whole = reply.text.strip()
        if is_filtered(reply) or is_refusal(whole):
            raise _RefusedError
        title, body = _titled(whole) if "\n" in whole else ("", whole)
        if is_unfinished := is_cut_off(reply) or is_broken_off(reply):
            ends = list(_SENTENCE_END.finditer(f"{body} "))
            if not ends:
                raise _UnfinishedError
            body = body[: ends[-1].end()]
        if self.text and not body.startswith(self.text):
            body = body if title else whole
            lines = (each for each in body.splitlines() if each.strip() not in self.text)
            body = "\n\n".join([self.text, *map(str.strip, lines)])
        if body == self.text and not (is_first and body):
            raise GarbledError("The model gave an empty answer. Ask again, or change the model.")
        self.show(title, body[len(self.text) :])
        if is_unfinished:
            raise _UnfinishedError

    def show(self, title: str, passage: str) -> None:
        title = self.title or title or _opening(passage)
        if words := self._avoided.found_in(f"{title}|{self.text[-1:]}{passage}"):
            raise _FrighteningError(words)
        if self._emit and not self.title:
            self._emit("title", title)
        self.title, self.text = title, self.text + passage
        if self._emit and passage:
            self._emit("token", passage)


def write(purpose: Purpose, brief: Brief, emit: Emit | None) -> Draft:
    """Without `emit` nobody is reading along, and a story is written again from its start."""
    listener, banned, fault = _Listener(brief, emit), dict[str, None](), None
    for attempt in range(ATTEMPTS):
        on_text = listener.hear if emit and not attempt else None
        try:
            reply = complete(purpose, Request(_messages(brief, listener, banned), on_text=on_text))
            listener.conclude(reply, is_first=not attempt)
            return Draft(listener.title, listener.text, attempt)
        except _FrighteningError as error:
            banned, fault = banned | dict.fromkeys(error.words), None
        except GarbledError as error:
            fault = error
    # The child may be looking, so this does not say which thing it was.
    raise fault or GarbledError(
        "The story did not come out right in $n tries, and was not kept. Try another wish.",
        n=ATTEMPTS,
    )


def _messages(brief: Brief, listener: _Listener, banned: dict[str, None]) -> list[BaseMessage]:
    parts = [brief.request]
    if banned:
        parts.append(f"Your last try was unusable. Do not write any of: {', '.join(banned)}.")
    if listener.text:
        way = "and take the story another way" if banned else "and bring the story to its end soon"
        parts.append(
            "This beginning has been read out already. Write only what follows it, with no "
            f"title, {way}:\n\n{listener.text}"
        )
    return [SystemMessage(brief.instructions), HumanMessage("\n\n".join(parts))]


def _titled(text: str) -> tuple[str, str]:
    """The title, if the first line is one, and the rest. Both are empty while that is unclear."""
    line, newline, rest = text.lstrip().partition("\n")
    title = _TITLE_MARKS.sub("", line[: 2 * TITLE_CHARACTERS])
    if len(line) > TITLE_CHARACTERS or title.endswith((".", "。", ",", "，", ":", "：")):
        return "", text.lstrip()
    return (title, rest.lstrip()) if newline else ("", "")


def _opening(text: str) -> str:
    first = re.split(r"[.!?,。！？，\n]", text.strip(), maxsplit=1)[0] or text.strip()
    return first if len(first) <= TITLE_CHARACTERS else f"{first[:TITLE_CHARACTERS]}…"
