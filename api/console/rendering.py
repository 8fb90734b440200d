"""Renders templates in the user's language and zone."""

import json
from datetime import UTC, date, datetime, tzinfo
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from babel.dates import format_date, format_interval
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from api.console.charts import chart
from api.console.markup import markdown, markdown_inline, marked, source_url, with_links
from lifeloom.core import upload_limits
from lifeloom.core.accounts import users
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import Language, explain, plural, translate
from lifeloom.services.people.models import Party

_UPLOAD_LIMITS = {
    "bulk": upload_limits.BULK_IMPORT,
    "bytes": upload_limits.MAX_UPLOAD_BYTES,
    "archives": upload_limits.ARCHIVE_SUFFIXES,
}


@pass_context
def _moment(context: Context, moment: date) -> str:
    if not isinstance(moment, datetime):
        return format_date(moment, locale=context["language"])
    return f"{_day(context, moment)} {moment.astimezone(context['zone']):%H:%M}"


@pass_context
def _day(context: Context, moment: datetime) -> str:
    return format_date(moment.astimezone(context["zone"]), locale=context["language"])


@pass_context
def _days_until(context: Context, first: datetime, last: datetime) -> str:
    start, end = (moment.astimezone(context["zone"]).date() for moment in (first, last))
    if start == end:
        return _day(context, first)
    return format_interval(start, end, "yMMMd", locale=context["language"])


@cache
def _environment(language: Language) -> Environment:
    environment = Environment(
        loader=PackageLoader("api.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "_": partial(translate, language),
        "plural": plural,
        "language": language,
        "chart": chart,
        "upload_limits": _UPLOAD_LIMITS,
    }
    environment.filters |= {
        "moment": _moment,
        "day": _day,
        "days_until": _days_until,
        "source_url": source_url,
        "marked": marked,
        "with_links": with_links,
        "party_name": lambda text: Party.of(text).called,
        "markdown": markdown,
        "markdown_inline": markdown_inline,
        "as_json": partial(json.dumps, ensure_ascii=False, indent=2),
        "explain": partial(explain, language),
        "number": "{:,}".format,
    }
    return environment


def render_as(language: Language, zone: tzinfo, template: str, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment(language).get_template(template).render(zone=zone, **values))


def render(tx: Tx, template: str, /, **values: Any) -> HTMLResponse:
    language, zone = users.language_for(tx), users.zone_of(tx)
    return render_as(language, zone, template, is_demo=tx.app.settings.demo, **values)


def error_page(language: Language, error: LifeloomError, status: int) -> HTMLResponse:
    response = render_as(language, UTC, "error.html", error=error, status=HTTPStatus(status))
    response.status_code = status
    return response
