"""Valid requests with one awkward field each, where generated bodies rarely meet the rules."""

import json

VALUES = ["", " ", "\0", "\ud800", "İ😀", "%s$x{y}", "A" * 190, "-1", "1e999", "NaN", "0.001"]
VALUES += ["9" * 20, "1000-01-01T00:00:00+23:59", "9000-12-31T23:59:59-23:59", "9000-12-31"]
VALUES += ["1000-01-01", "2026-03-01T00:00:00+23:59"]
VALUES += [None, True, -1, 2**63, 1e308, float("nan"), [], {}, [None]]
PINNED = {"folder", "command"}  # the owner's requests would write there, or run it
_NOON = "2026-03-01T12:00:00"
_EVENT = {"source": "s", "external_id": "1", "kind": "sms", "text": "Paid $5", "occurred_at": _NOON}
_POINT = {"date": "2026-03-01 07:00:00 +0800", "qty": 900}
VALID = {
    "/events": {"events": [_EVENT]},
    "/phone/messages": {"from": "95555", "text": "消费88.80元", "received_at": _NOON},
    "/todos": {"title": "Rent", "due_at": _NOON, "repeat": "monthly"},
    "/memories": {"content": "Ann likes tea", "date": "2026-03-01"},
    "/profiles": {"name": "Mia", "birth_date": "2020-03-01"},
    "/calendar/appointments": {"title": "Dentist", "start": _NOON},
    "/ledger/entries": {"amount": "12.50", "occurred_at": _NOON},
    "/ledger/budgets": {"amount": "300"},
    "/health/logs": {"kind": "fasting", "occurred_at": _NOON},
    "/health/auto-export": {
        "data": {"metrics": [{"name": "step_count", "units": "count", "data": [_POINT]}]}
    },
}


def _variants(body, more_fields=()):
    if isinstance(body, list) and body:
        yield from ([each] for each in _variants(body[0]))
    elif isinstance(body, dict):
        for field in sorted({*body, *more_fields} - PINNED):
            yield from (body | {field: each} for each in _variants(body.get(field)))
    else:
        yield from VALUES


def _fields(schema, operation):
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    shape = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
    return schema["components"]["schemas"].get(shape, {}).get("properties", [])


def _sent(person, method, path, body, **parameters):
    url = person.instance.url + path.format(**parameters)
    headers = {"Content-Type": "application/json", "Connection": "close"}  # as a 500 would
    answer = person.request(method, url, content=json.dumps(body), headers=headers)
    return f"{method.upper()} {path}", answer.status_code, f"{url} {body!a} -> {answer.text:.200}"


def as_guest(person, schema):
    for path, body in VALID.items():
        if operation := schema["paths"].get(f"/api/v1{path}", {}).get("post"):
            person.write(path, **body)
            for variant in _variants(body, _fields(schema, operation)):
                yield _sent(person, "post", f"/api/v1{path}", variant)


def as_owner(owner, schema, scenes):
    for label, scene in scenes.items():
        method, path = label.lower().split()
        if path not in schema["paths"] or scene["token"]:
            continue
        if isinstance(scene["body"], dict):
            for body in _variants(scene["body"], _fields(schema, schema["paths"][path][method])):
                yield _sent(owner, method, path, body, **scene["path"])
        if "user_id" in scene["path"]:
            for user_id in (0, -1, 2**31, 2**63):
                yield _sent(owner, method, path, scene["body"], user_id=user_id)
