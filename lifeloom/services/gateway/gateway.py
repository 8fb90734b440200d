"""The only way to call a tool: allow-list, validation, then run or ask, and always audit."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, cast, get_args
from uuid import UUID

from lifeloom.core.accounts import preferences
from lifeloom.core.app import App, Known, Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ForbiddenError, InvalidError, LifeloomError
from lifeloom.core.logs import describe
from lifeloom.services.gateway import approvals, audit
from lifeloom.services.gateway.models import AuditEntry
from lifeloom.services.gateway.options import AgentOptions
from lifeloom.services.gateway.tool import Level, Origin, Result, Tool, ToolSet
from lifeloom.services.gateway.toolbox import Tools
from lifeloom.services.llm.prompts import fence

PARALLEL_READS = 4
_SIZES = get_args(ToolSet)

type Status = Literal["done", "failed", "refused", "pending", "suggested"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: object
    by_model: bool = True  # our own code may also call tools that the model is not offered
    # A write or a request happens once under its key, the id of its audit entry and its approval.
    key: UUID | None = None


@dataclass(frozen=True)
class Outcome:
    status: Status
    result: Result
    level: Level | None = None
    audit_id: UUID | None = None
    approval_id: UUID | None = None


@dataclass(frozen=True)
class Gateway:
    app: App
    user_id: int
    tools: Tools
    origin: Origin
    known: Known | None = None

    def offered(self, tx: Tx) -> list[Tool[Any]]:
        listed = [tool for tool in self.tools.values() if self._lists(tx, tool, by_model=True)]
        # A feature's tools share one condition, which may cost a query.
        met = {condition for condition in {tool.is_available for tool in listed} if condition(tx)}
        return [tool for tool in listed if tool.is_available in met]

    def call_all(self, calls: Sequence[Call]) -> list[Outcome]:
        """Neighbouring reads run in parallel; anything else runs alone, in the order given."""
        outcomes: list[Outcome] = []
        reads = {name for name, tool in self.tools.items() if tool.level is Level.READ}
        for are_reads, group in groupby(calls, lambda call: call.name in reads):
            neighbours = list(group)
            outcomes += self._in_parallel(neighbours) if are_reads else map(self.call, neighbours)
        return outcomes

    def call(self, call: Call) -> Outcome:
        tool = self.tools.get(call.name)
        only_reads = tool is not None and tool.level is Level.READ and not tool.needs_approval
        if tool is None or only_reads:
            call = replace(call, key=None)
        # Nothing read leaves before a later, durable commit has taken its entry to the disk.
        # An MCP call has no later commit.
        is_read = only_reads and self.origin.door != "mcp"
        try:
            with self.app.transaction(
                self.user_id, self.known if is_read else None, is_durable=not is_read
            ) as tx:
                if call.key and (earlier := tx.get(AuditEntry, call.key)):
                    return _recalled(earlier)
                return self._audited(tx, call, self._dispatch(tx, tool, call))
        except LifeloomError as error:
            is_refusal, reason = isinstance(error, ForbiddenError | InvalidError), str(error)
        except Exception as error:  # noqa: BLE001 - one broken tool must not end the conversation
            log.warning("a tool failed: %s", describe(error))
            is_refusal, reason = False, f"An unexpected {type(error).__name__} stopped the tool."
        result = Result(f"Error: {reason}", summary=reason)
        outcome = Outcome(
            "refused" if is_refusal else "failed", result, tool.level if tool else None
        )
        with self.app.transaction(self.user_id) as tx:
            return self._audited(tx, call, outcome)

    def _in_parallel(self, calls: list[Call]) -> list[Outcome]:
        if len(calls) < 2:
            return [self.call(call) for call in calls]
        with ThreadPoolExecutor(PARALLEL_READS - 1) as pool:
            others = pool.map(self.call, calls[1:])
            return [self.call(calls[0]), *others]

    def _lists(self, tx: Tx, tool: Tool[Any], *, by_model: bool) -> bool:
        if by_model:
            # The sets spare a small chat model; another assistant has a model of its own.
            is_ours = self.origin.door != "mcp"
            chosen = preferences.load(tx, AgentOptions).tool_set if is_ours else "all"
            if tool.tool_set is None or _SIZES.index(tool.tool_set) > _SIZES.index(chosen):
                return False
        return self.origin.door in tool.doors and tool.level <= self.origin.highest

    def _dispatch(self, tx: Tx, tool: Tool[Any] | None, call: Call) -> Outcome:
        if not (tool and self._lists(tx, tool, by_model=call.by_model) and tool.is_available(tx)):
            raise ForbiddenError("That tool is not available here. Use only the tools offered.")
        arguments = tool.parse(call.arguments)
        is_outside = tool.level not in (Level.READ, Level.WRITE)
        if not (
            is_outside or (tool.needs_approval and tool.needs_approval(tx, arguments, self.origin))
        ):
            return Outcome("done", tool.run(tx, arguments, self.origin), tool.level)
        approval = approvals.request(tx, tool, arguments, self.origin, call.key)
        result = Result(approvals.WAITING, summary=approval.preview)
        status: Literal["pending", "suggested"] = (
            "pending" if approval.status == "pending" else "suggested"
        )
        return Outcome(status, result, Level.OUTSIDE, approval_id=approval.id)

    def _audited(self, tx: Tx, call: Call, outcome: Outcome) -> Outcome:
        entry = AuditEntry(
            id=call.key if call.key and outcome.level is not Level.READ else new_id(),
            user_id=self.user_id,
            tool=call.name[:100],
            level=outcome.level,
            door=self.origin.door,
            arguments=call.arguments if call.arguments is not None else {},
            outcome=outcome.status,
            detail=outcome.result.summary,
            conversation_id=self.origin.conversation_id,
            undo=outcome.result.undo,
        )
        audit.add(tx, entry)
        return Outcome(outcome.status, outcome.result, outcome.level, entry.id, outcome.approval_id)


def _recalled(entry: AuditEntry) -> Outcome:
    text = f"Status: {entry.outcome}.\n{fence(entry.detail)}"
    result = Result(text, summary=entry.detail, undo=entry.undo)
    approval_id = entry.id if entry.outcome in approvals.UNSETTLED else None
    return Outcome(
        cast(Status, entry.outcome),
        result,
        Level(entry.level or Level.OUTSIDE),
        entry.id,
        approval_id,
    )
