"""Runs inside Schemathesis: gives most requests the ids of real rows, and records each answer."""

import json
import os
import random
import re
import uuid
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import httpx2
import schemathesis

from benchmarks.fuzz_api_fields import PINNED

GIVEN = json.loads(os.environ["FUZZ"])
NO_ANSWER = 599
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_chance = random.Random(0)
_client = httpx2.Client(
    base_url=GIVEN["url"], headers={"Authorization": f"Bearer {GIVEN['token']}"}, timeout=60
)
_ids = defaultdict(list)  # of each collection
_spares, _limited, _calls = cycle(GIVEN["spares"]), set(), Counter()
_DEFAULTS = ["events", "uploads", "conversations", "memories", "notes", "profiles"]


def _rows(collection):
    if collection not in _ids:
        answer = _client.get(collection)
        is_list = answer.is_success and "json" in answer.headers.get("content-type", "")
        items = answer.json().get("items", []) if is_list else []
        _ids[collection] = [item["id"] for item in items if "id" in item]
    return _ids[collection]


_OURS = {*_rows("/api/v1/tokens"), *_rows("/api/v1/sources")}  # credentials that the run needs


def _real(value, path, name):
    if isinstance(value, dict):
        return {key: _real(each, path, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_real(each, path, name) for each in value]
    if not (isinstance(value, str) and _UUID.fullmatch(value.lower())) or _chance.random() < 0.1:
        return value
    named = [f"/api/v1/{each}" for each in _DEFAULTS if each[:4] in name]
    parent = path.partition("/{")[0]
    places = [*named, parent if parent.startswith("/api/") else f"/api/v1{parent}"]
    return next((_chance.choice(rows) for rows in map(_rows, places) if rows), value)


def _stage(case, scene, is_first):
    """The request that is known to work; after the first time, with one generated field."""
    generated = case.body if isinstance(case.body, dict) else {}
    names = sorted(set(generated) - PINNED, key=str)
    case.headers["Authorization"] = f"Bearer {scene['token'] or GIVEN['owner']}"
    case.path_parameters, case.body = scene["path"], scene["body"]
    if scene["query"] or is_first:
        case.query = scene["query"]
    case.media_type = "text/plain" if isinstance(case.body, str) else "application/json"
    if names and not is_first and isinstance(case.body, dict):
        name = _chance.choice(names)
        case.body = case.body | {name: generated[name]}


@schemathesis.hook
def before_call(context, case, kwargs):
    path, label = case.operation.path, case.operation.label
    _calls[label] += 1
    if label in GIVEN["scenes"] and _calls[label] % 2:
        return _stage(case, GIVEN["scenes"][label], _calls[label] == 1)
    token = GIVEN["phone" if path.startswith("/device") else "token"]
    token = next(_spares) if label in _limited else token
    if path.endswith("/me/deletion"):  # in case it hits on the name
        token = GIVEN["leaver"]
    case.headers["Authorization"] = f"Bearer {token}"
    case.path_parameters = _real(dict(case.path_parameters or {}), path, "")
    case.query = _real(dict(case.query or {}), path, "")
    case.body = _real(case.body, path, "")
    for name, value in case.path_parameters.items():
        if case.method == "DELETE" and str(value).lower() in _OURS:
            case.path_parameters[name] = str(uuid.UUID(int=0))
    return None


def _record(case, status, detail):
    request = f"{case.path_parameters!a} {case.query!a} {case.body!a:.400} -> {detail:.200}"
    with Path(GIVEN["answers"]).open("a") as answers:
        print(json.dumps([case.operation.label, status, request]), file=answers)


@schemathesis.hook
def after_call(context, case, response):
    status = response.status_code
    _record(case, status, response.content[:400].decode(errors="replace"))
    if status == 429:
        _limited.add(case.operation.label)
    if status < 300 and case.method != "GET":
        _ids.clear()
        if case.operation.path.endswith("/settings/model"):  # later requests need a model too
            _client.patch(case.operation.path, json=GIVEN["model"] | {"daily_token_cap": 10**9})


@schemathesis.hook
def after_network_error(context, case, request):
    _record(case, NO_ANSWER, "no answer")
