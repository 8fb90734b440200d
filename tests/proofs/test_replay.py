"""Workflows that are running during an upgrade must go on under the new code."""

import asyncio
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from infra.worker import WORKFLOWS

RECORDED = [
    each
    for path in sorted(Path(__file__).with_name("histories").glob("*.json.gz"))
    for each in json.loads(gzip.decompress(path.read_bytes()))
]


def replay(workflows, recorded):
    async def histories():
        for each in recorded:
            yield WorkflowHistory.from_json(each["id"], each["history"])

    async def run():
        return await Replayer(workflows=workflows).replay_workflows(histories())

    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        return pool.submit(asyncio.run, run()).result()


def test_every_workflow_has_a_history():
    """If not, run `python -m tests.proofs.record_histories`."""
    names = {each.__name__.removesuffix("Workflow") for each in WORKFLOWS} - {"Job"}
    assert names | {"Digest"} <= {each["type"] for each in RECORDED}


def test_recorded_histories_replay():
    """If not, guard the change with `workflow.patched`."""
    assert not replay(WORKFLOWS, RECORDED).replay_failures


@workflow.defn(name="Digest", sandboxed=False)
class DigestWithAnotherStep:
    @workflow.run
    async def run(self, run: dict) -> None:
        await workflow.sleep(1)


def test_a_changed_step_is_noticed():
    with pytest.raises(workflow.NondeterminismError):
        replay([DigestWithAnotherStep], [each for each in RECORDED if each["type"] == "Digest"])
