"""The first step of a turn: fetches what a simple question needs, so that it takes one call."""

from dataclasses import asdict

from langgraph.runtime import Runtime

from graphs import prompt
from graphs.citations import consulted, read
from graphs.context import Context
from graphs.state import State, Update
from lifeloom.core import clock
from lifeloom.services.chat import intent
from lifeloom.services.gateway import menu
from lifeloom.services.gateway.gateway import Call
from lifeloom.services.gateway.tool import Shown

MAX_IMAGES = 8
MATCH_BYTES, LEAST_MATCH_BYTES = 2000, 1300  # descriptions of tools take their share
FOLLOWED_CHARACTERS = 300
_TITLES = {
    "read_attachment": "Attached",
    "prefetch": "Possible matches from my stored data",
    "recall": "What you remember that may bear on this",
}


def gather(state: State, runtime: Runtime[Context]) -> Update:
    context, sources = runtime.context, list(state["sources"])
    text, history = context.question.content, context.history
    follows = history.last_question[:FOLLOWED_CHARACTERS] if intent.refers_back(text) else ""
    subject = f"{text}\n{follows}".strip()
    tools = menu.described(context.offered, subject, may_act=not intent.only_asks(text))
    wanted = {
        "question": text,
        "follows": follows,
        "earlier": history.event_ids if follows else [],
        "room": max(MATCH_BYTES - len(tools.encode()), LEAST_MATCH_BYTES),
    }
    cued = [Call(tool.name, {}) for tool in context.offered if tool.cue and tool.cue.search(text)]
    attached = [
        Call("read_attachment", {"upload_id": str(each)}, by_model=False)
        for each in context.question.upload_ids
    ]
    calls = [
        *attached,
        *cued,
        Call("prefetch", wanted, by_model=False),
        Call("recall", {"question": subject}, by_model=False),
    ]
    *outcomes, user = context.gateway.call_all([*calls, Call("about_user", {}, by_model=False)])
    sections = {"Instructions that I chose for this message": context.skill, "Tools": tools}
    shown = []
    for call, outcome in zip(calls, outcomes, strict=True):
        if outcome.result.sources or call.name not in ("prefetch", "recall"):
            title = _TITLES.get(call.name, f"Result of {call.name}()")
            sections[title] = f"{sections.get(title, '')}\n{read(outcome, sources)}".strip()
            shown.append(asdict(Shown(call.name, outcome.result.text, bool(outcome.result.images))))
    now = clock.now().astimezone(context.zone)
    question = prompt.question_message(text, now, sections, prompt.ACT_NOW * context.must_act)
    messages = [prompt.system_message(user.result.text), *history.messages, question]
    images = [image for outcome in outcomes for image in outcome.result.images][:MAX_IMAGES]
    return {
        "prompt": prompt.assembled(messages, images),
        "shown": shown,
        "sources": sources,
        "draft": state["draft"] | {"consulted": consulted(outcomes[:-1])},
    }
