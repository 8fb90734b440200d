"""The home page."""

from datetime import date, timedelta
from functools import partial
from http import HTTPStatus
from itertools import islice
from typing import Any

from babel.dates import format_date
from fastapi import Response
from fastapi.responses import RedirectResponse

from api.console.inbox import open_approvals
from api.console.rendering import render
from api.console.welcome import steps_done
from api.routing import FullTx, Router
from lifeloom.core import clock
from lifeloom.core.accounts.users import day_of, language_for, today
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.calendar import occurrences
from lifeloom.features.health import queries
from lifeloom.features.health.metrics import METRICS, Metric, shown
from lifeloom.features.ledger import budgets, reports
from lifeloom.features.ledger.money import written
from lifeloom.features.mail.replies import open_replies
from lifeloom.services.feed import notes
from lifeloom.services.review.queue import count_reviews, list_reviews
from lifeloom.services.todos import lists, todos

router = Router()
DECISIONS = 2
LINES = 6
GLANCED = ("sleep", "steps", "resting_heart_rate", "hrv")
AHEAD = timedelta(days=7)


@router.get("/")
def today_page(tx: FullTx, welcomed: bool = False) -> Response:
    done = steps_done(tx)
    if not (welcomed or done.zone or done.data or done.phone or done.chat):
        return RedirectResponse("/welcome", HTTPStatus.SEE_OTHER)
    start, end = day_of(tx, clock.now())
    return render(
        tx,
        "today.html",
        date=format_date(start, "full", locale=language_for(tx)),
        midnight=start,
        next_midnight=end,
        has_data=done.data,
        agenda=list(islice(occurrences.in_order(tx, clock.now(), end + AHEAD), LINES)),
        todos=lists.by_urgency(tx, last=today(tx) + AHEAD)[:LINES],
        is_ticked=partial(todos.is_ticked, tx),
        replies=open_replies(tx),
        lines=LINES,
        **_decisions(tx),
        digest=notes.digest_since(tx, start),
        notes=notes.latest_unread(tx, LINES),
        **_money(tx),
        health=_health(tx),
    )


def _decisions(tx: Tx) -> dict[str, Any]:
    approvals = open_approvals(tx)
    reviews = list_reviews(tx, Paging(limit=DECISIONS), language_for(tx)).items
    return {
        "approvals": approvals[:DECISIONS],
        "reviews": reviews[: max(DECISIONS - len(approvals), 0)],
        "to_decide": len(approvals) + count_reviews(tx),
    }


def _money(tx: Tx) -> dict[str, Any]:
    language, month = language_for(tx), reports.month_from(reports.first_day(tx))
    return {
        "spent": [written(s.spent, s.currency, language) for s in reports.sums(tx, month)][:3],
        "budgets": [
            (budgets.name_of(tx, each), budgets.progress(tx, each), each)
            for each in budgets.list_budgets(tx)[:3]
        ],
    }


def _health(tx: Tx) -> list[tuple[Metric, str, date]]:
    """Today's figure, or else yesterday's."""
    days = queries.days(tx, [today(tx) - timedelta(1), today(tx)])
    latest = {name: (day, each) for day in sorted(days) for name, each in days[day].items()}
    return [
        (
            METRICS[name],
            shown(language_for(tx), METRICS[name], latest[name][1].value),
            latest[name][0],
        )
        for name in GLANCED
        if name in latest
    ]
