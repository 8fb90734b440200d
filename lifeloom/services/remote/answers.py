"""Many services answer 200 and put the failure in the body."""

import json


def holds_error(body: str) -> bool:
    try:
        answer = json.loads(body)
    except ValueError:
        return False
    if not isinstance(answer, dict):
        return False
    codes = (answer.get(name) for name in ("errcode", "error_code", "errno", "ret", "code"))
    return (
        any(_is_failing(str(code)) for code in codes)
        or any(answer.get(name) is False for name in ("ok", "success"))
        or answer.get("status") in ("error", "fail", "failed")
        or any(
            answer.get(name) not in (None, "", False, [], {}, "0", "ok")
            for name in ("error", "errors")
        )
    )


def _is_failing(code: str) -> bool:
    return code.removeprefix("-").isdecimal() and int(code) != 0 and not 200 <= int(code) < 300
