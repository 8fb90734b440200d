"""What the agent may use: tool set, mail, web search, webhooks and skills."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from api.access import Full
from api.routing import FullTx, Router
from api.v1.common import Changes
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import reach_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page
from lifeloom.features.web.search import SearchKeys
from lifeloom.services.chat import skills
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.options import AgentOptions
from lifeloom.services.gateway.tool import Origin, ToolSet
from lifeloom.services.gateway.toolbox import tools_of
from lifeloom.services.remote import smtp, webhooks

router = Router(tags=["agent"])
GROUPS = (AgentOptions, smtp.Mailer, SearchKeys)


class AgentChanges(Changes):
    """A field that is left out keeps its value; an empty text clears it."""

    tool_set: ToolSet = "all"
    approval_hours: float = 24
    smtp_url: str = ""
    smtp_from: str = ""
    tavily_api_key: str = ""
    brave_api_key: str = ""


@dataclass(frozen=True)
class AgentView:
    tool_set: ToolSet
    tools: dict[str, int]  # those offered in chat now, with their levels
    approval_hours: float
    smtp_host: str | None
    smtp_from: str
    has_tavily_api_key: bool
    has_brave_api_key: bool
    set_by_environment: list[str]


@dataclass(frozen=True)
class WebhookView:
    name: str
    host: str
    description: str


def agent_view(tx: Tx) -> AgentView:
    options, keys = preferences.load(tx, AgentOptions), preferences.load(tx, SearchKeys)
    mailer = preferences.load(tx, smtp.Mailer)
    tools = tools_of(tx.app, tx.user_id)
    offered = Gateway(tx.app, tx.user_id, tools, Origin("chat")).offered(tx)
    return AgentView(
        options.tool_set,
        {tool.name: tool.level for tool in offered},
        options.approval_hours,
        urlsplit(mailer.smtp_url).hostname,
        mailer.sender,
        bool(keys.tavily_api_key),
        bool(keys.brave_api_key),
        [name for group in GROUPS for name in preferences.from_environment(tx, group)],
    )


@router.get("/settings/agent")
def get_agent_settings(tx: FullTx) -> AgentView:
    return agent_view(tx)


@router.patch("/settings/agent")
def change_agent_settings(tx: FullTx, changes: AgentChanges) -> AgentView:
    for group in GROUPS:
        if own := changes.model_dump(exclude_unset=True, include=set(group.model_fields)):
            preferences.change(tx, group, own)
    return agent_view(tx)


@router.post("/settings/agent/mail-test", status_code=204)
def try_mail(caller: Full, changes: AgentChanges) -> None:
    """Sign in to the mail server with these changes, without saving them or sending anything."""
    own = changes.model_dump(exclude_unset=True, include=set(smtp.Mailer.model_fields))
    with caller.transaction() as tx:
        mailer = preferences.load(tx, smtp.Mailer).changed(own)
        reach = reach_of(tx)
    smtp.connect(mailer, reach).close()


@router.get("/webhooks")
def list_webhooks(tx: FullTx) -> Page[WebhookView]:
    return Page([WebhookView(w.name, w.host, w.description) for w in webhooks.list_webhooks(tx)])


@router.post("/webhooks", status_code=204)
def save_webhook(tx: FullTx, webhook: webhooks.Webhook) -> None:
    """Add a webhook, or replace the one with this name."""
    webhooks.save_webhook(tx, webhook)


@router.delete("/webhooks/{name:path}", status_code=204)
def delete_webhook(tx: FullTx, name: str) -> None:
    webhooks.delete_webhook(tx, name)


@router.get("/skills")
def list_skills(tx: FullTx) -> Page[skills.Skill]:
    return Page(skills.list_skills(tx))


@router.post("/skills", status_code=204)
def save_skill(tx: FullTx, skill: skills.Skill) -> None:
    """Add a skill, or replace the one with this name."""
    skills.save_skill(tx, skill)


@router.delete("/skills/{name:path}", status_code=204)
def delete_skill(tx: FullTx, name: str) -> None:
    skills.delete_skill(tx, name)
