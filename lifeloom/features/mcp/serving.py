"""What another assistant may call, and what it is told in return. The transport is in `api`."""

from dataclasses import dataclass
from uuid import UUID

from lifeloom.core.accounts.credentials import Principal
from lifeloom.core.accounts.models import Scope
from lifeloom.core.app import App, Tx
from lifeloom.services.chat.outcomes import for_model
from lifeloom.services.events.placeholders import EXPLANATION, Withheld, in_json
from lifeloom.services.events.withholding import withheld
from lifeloom.services.gateway.approvals import UNSETTLED
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.menu import stays_here
from lifeloom.services.gateway.models import Approval
from lifeloom.services.gateway.tool import CITATION, Arguments, Level, Origin, Result, Tool
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.llm.prompts import FENCE_RULE

INSTRUCTIONS = (
    "Lifeloom holds the user's own mail, messages, screenshots, documents, calendar and memories. "
    "Search it before you say that you do not know something about their life, and link to the "
    "sources that you use. An action in the outside world waits for the user to approve it in "
    f"Lifeloom: you cannot approve it. {EXPLANATION}Lifeloom's own tools understand it, and the "
    f"user can read it at the source's link. {FENCE_RULE}"
)


class OneApproval(Arguments):
    approval_id: UUID


@dataclass(frozen=True)
class Answer:
    text: str
    is_error: bool
    approval_id: UUID | None


def _check_approval(tx: Tx, arguments: OneApproval, origin: Origin) -> Result:
    approval = tx.need(Approval, arguments.approval_id)
    outcome = "" if approval.status in UNSETTLED else f" {for_model(approval)}"
    return Result(f"Status: {approval.status}.{outcome}")


_CHECK = Tool(
    "check_approval",
    "See what became of an action that was waiting for the user's approval.",
    OneApproval,
    _check_approval,
    Level.READ,
    doors=frozenset({"mcp"}),
)


def gateway_for(app: App, principal: Principal) -> Gateway:
    may_act = principal.scope in (Scope.FULL, Scope.ASSISTANT)
    highest = Level.OUTSIDE if may_act else Level.READ
    origin = Origin("mcp", credential=principal.credential, highest=highest)
    # Without the outside servers' tools: their credentials are not another assistant's to use.
    return Gateway(app, principal.user_id, {**own_tools(), _CHECK.name: _CHECK}, origin)


def _withheld(gateway: Gateway) -> Withheld:
    with gateway.app.transaction(gateway.user_id) as tx:
        return withheld(tx)


def answer(gateway: Gateway, name: str, arguments: object) -> Answer:
    codes = _withheld(gateway)
    codes.expect_any()
    change = codes.restore if stays_here(gateway.tools, name, arguments) else codes.void
    arguments = in_json(change, arguments)
    outcome, url = gateway.call(Call(name, arguments)), gateway.app.settings.url
    sources = {str(source.event_id) for source in outcome.result.sources}
    text = CITATION.sub(
        lambda mark: f"[source]({url}/events/{mark[1]})" if mark[1] in sources else "",
        _withheld(gateway).hide(outcome.result.text),  # one may have come meanwhile
    )
    if outcome.approval_id:
        text = (
            f"Approval {outcome.approval_id} is pending, and nothing has been done yet. Ask the "
            f"user to decide it at {url}/inbox; check_approval tells you what became of it."
        )
    return Answer(text or "Nothing.", outcome.status in ("failed", "refused"), outcome.approval_id)
