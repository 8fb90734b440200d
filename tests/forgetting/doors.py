"""Everything that can be had of a user's data. New routes and tables are found by themselves."""

import base64
import contextlib
import json
import re

from lifeloom.core.errors import SetupError
from lifeloom.core.files import context_of
from tests.users import belongings
from tests.users.examples import variants


def routes(home, user, ending=""):
    """Each GET route, the export among them, with each id that it might take."""
    ids = {
        f"{table} {each}": [each]
        for table, found in belongings.ids_of(user).items()
        for each in found
        if re.search("^(events|uploads|conversations|memories|notes|entities|approvals)$", table)
        or each == found[0]
    }
    for method, path in home.routes:
        if method == "GET" and path.endswith(ending):
            fitting = ids if "_id}" in path else dict([next(iter(ids.items()))])
            for request in variants(lambda c, path=path: home.request_for("GET", path, c), fitting):
                request["params"] = {} if "{" in path else _without_ids(request["params"])
                status, text = home.send(request, user)
                assert status != 500, request
                yield f"GET {path}", _with_attachments(text)


def _without_ids(parameters):
    return {name: value for name, value in parameters.items() if not name.endswith("_id")}


def columns(user):
    with user.transaction() as tx:
        for table in belongings.tables_of(tx):
            for name in table.columns:
                for value in tx.sql(f"SELECT {name} FROM {table.name}").scalars():
                    if isinstance(value, bytes):
                        with contextlib.suppress(SetupError):  # a hash
                            value = tx.app.keyring.open(value).decode(errors="replace")
                    yield f"{table.name}.{name}", str(value)


def files(user):
    storage = user.app.files.storage
    for file in storage.list(str(user.user_id)):
        data = user.app.keyring.open(storage.get(file.name), context_of(file.name))
        yield "a stored file", _with_attachments(data.decode(errors="replace"))


def prompts(model):
    for asked in model.requests:
        yield (
            f"a request for {sorted(asked.shape) or 'chat'}",
            json.dumps(asked, ensure_ascii=False),
        )


def _with_attachments(text):
    encoded = re.findall(r"Encoding: base64\r?\n(?:.+\n)*?\r?\n([\w+/=\r\n]*)", text)
    return text + "".join(
        base64.b64decode(f"{each}==").decode(errors="replace") for each in encoded
    )


def showing(markers, *doors):
    """For each marker that shows, where."""
    found = {}
    for door in doors:
        for place, text in door:
            folded = text.casefold()
            for name, marker in markers.items():
                if marker in folded:
                    found.setdefault(name, set()).add(place)
    return found
