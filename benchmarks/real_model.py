"""Checks the protocol against a real server, such as llama.cpp. It does not judge the answers.

python -m benchmarks.real_model BASE_URL MODEL
"""

import sys
import tempfile
from pathlib import Path

import httpx2

from benchmarks.measure import report
from tests.harness.instance import Instance
from tests.pictures import screenshot


def main(base_url, model):
    settings = {"LLM_BASE_URL": base_url, "LLM_MODEL": model, "EMBEDDING_MODEL": "off"}
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), **settings) as instance:
        owner = instance.owner
        owner.timeout = 900
        owner.ok("PATCH", "/settings/agent", json={"tool_set": "light"})
        report("Connection test", owner.write("/settings/model/test"))

        upload_id = owner.upload(screenshot(["Your parcel is in locker 3", "Pickup code 88214"]))
        owner.settle(900)
        upload = owner.read(f"/uploads/{upload_id}")
        report("Analysis", upload["error"] or upload["analysis"])

        conversation = None
        for message in ("What is my pickup code?", "Add a to-do: buy milk."):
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
