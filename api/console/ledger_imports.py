"""The list of imports, and the screen on which one is checked."""

from uuid import UUID

from fastapi import Response

from api.access import Full
from api.console.ledger import render_money
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.ledger_imports import Skip
from lifeloom.core.accounts.users import language_for
from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.core.language import explain
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.statements import imports, preview
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.features.ledger.statements.reading import ROLE_NAMES
from lifeloom.features.ledger.statements.statement import REASONS
from lifeloom.features.ledger.statements.wording import GROUNDS

router = Router(prefix="/ledger/imports")


@router.get("")
def imports_page(tx: FullTx, paging: Paged) -> Response:
    return render_money(tx, "imports", page=imports.list_imports(tx, paging))


@router.get("/{import_id}")
def import_page(caller: Full, import_id: UUID, part: Skip = 0) -> Response:
    return import_with_answer(caller, import_id, Answer(part=part))


@router.post("/{import_id}")
def import_with_answer(caller: Full, import_id: UUID, answer: Answer, skip: Skip = 0) -> Response:
    """Only a view, like any page. It is posted since an answer quotes the file."""
    parts, failure = [], None
    try:
        parts = preview.preview(caller.app, caller.user_id, import_id, answer, skip).parts
    except (InvalidError, TooLargeError) as error:
        failure = error
    number = min(answer.part or 0, len(parts) - 1)
    with caller.transaction() as tx:
        return render_money(
            tx,
            "import",
            file=imports.view_import(tx, import_id),
            parts=parts,
            number=number,
            later=next((n for n, each in enumerate(parts) if n > number and each.doubts), None),
            failure=failure and explain(language_for(tx), failure),
            skip=skip,
            step=preview.ROWS_SHOWN,
            accounts=listing.names(tx),
            roles=ROLE_NAMES,
            reasons=REASONS,
            grounds=GROUNDS,
        )
