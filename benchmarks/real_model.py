"""Checks the protocol against a real server, such as llama.cpp. It does not judge the answers.

python -m benchmarks.real_model BASE_URL MODEL
"""

import sys
import tempfile
from pathlib import Path

import httpx2
from pydantic import BaseModel

from benchmarks.measure import report
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.structured import ask_for
from tests.harness.instance import LEAN, Instance

PARCEL = "Your parcel is in locker 3. The pickup code is 88214."


class Locker(BaseModel):
    number: int


def main(base_url, model):
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), **LEAN) as instance:
        owner = instance.owner
        owner.timeout = 900
        owner.ok("PATCH", "/settings/model", json={"base_url": base_url, "model": model})
        owner.ok("PATCH", "/settings/agent", json={"tool_set": "light"})
        report("Connection test", owner.write("/settings/model/test"))

        purpose = Purpose(instance.app, owner.user_id, "check", max_tokens=200)
        report("JSON by schema", ask_for(purpose, Locker, "Give the locker's number.", PARCEL))

        owner.add(PARCEL)
        conversation = None
        for message in ("What is my pickup code?", "Can you list my recent items?"):
            body = {"message": message, "conversation_id": conversation}
            with owner.stream(
                "POST", "/chat", json=body, headers={"Accept": "text/event-stream"}
            ) as answer:
                events = [(event.event, event.json()) for event in httpx2.EventSource(answer)]
            reply = events[-1][1]
            conversation = reply["conversation_id"]
            pieces = sum(name == "token" for name, _ in events)
            tools = [data["names"] for name, data in events if name == "tools"]
            report(
                message,
                f"{reply['state']}, {pieces} pieces, tools {tools}: {reply['content'][:200]!r}",
            )
        for use in owner.items("/usage"):
            report(
                f"Tokens for {use['feature']}",
                f"{use['input_tokens']} in, {use['output_tokens']} out",
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
