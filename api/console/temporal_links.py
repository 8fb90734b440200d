"""Links into the Temporal UI. It has no login, so only the owner gets them."""

from dataclasses import dataclass
from urllib.parse import quote

from fastapi import Request

from lifeloom.core.accounts.users import is_owner
from lifeloom.core.app import Tx
from lifeloom.core.jobs import jobs


@dataclass(frozen=True)
class TemporalLinks:
    workflows: str

    def run(self, workflow_id: str) -> str:
        return f"{self.workflows}/{workflow_id}"

    def runs_of(self, kind: str) -> str:
        return f"{self.workflows}?query=" + quote(f'WorkflowId STARTS_WITH "{jobs()[kind].name}-"')


def temporal_links(request: Request, tx: Tx) -> TemporalLinks | None:
    if not ((ui := request.app.state.temporal_ui) and is_owner(tx)):
        return None
    return TemporalLinks(f"{ui}/namespaces/{tx.app.settings.temporal_namespace}/workflows")
