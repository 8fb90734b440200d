import re
import uuid

import httpx2
import pytest

from api import console
from api.gate import PUBLIC_PATHS
from api.routing import routers_in


@pytest.fixture
def stranger(instance):
    with httpx2.Client(base_url=instance.url, verify=False) as client:
        yield client


def routes(stranger):
    documented = stranger.get("/openapi.json").json()["paths"]
    yield from ((method, path) for path, methods in documented.items() for method in methods)
    yield from (
        (method, route.path)
        for router in routers_in(console)
        for route in router.routes
        for method in route.methods
    )


def test_only_health_schema_sign_in_and_static_files_answer_without_a_credential(stranger):
    assert {"/api/health", "/openapi.json", "/signin"} == PUBLIC_PATHS
    private = [(method, path) for method, path in routes(stranger) if path not in PUBLIC_PATHS]
    assert len(private) > 50
    for method, path in [*private, ("GET", "/docs"), ("GET", "/mcp")]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
            answer = stranger.request(
                method, re.sub(r"{.*?}", str(uuid.uuid4()), path), headers=headers
            )
            assert (answer.status_code, answer.json()["status"]) == (401, 401), path
    assert all(stranger.get(path).is_success for path in (*PUBLIC_PATHS, "/static/base.css"))
    assert stranger.get("/", headers={"Accept": "text/html"}).headers["location"] == "/signin"


def test_a_sign_in_link_works_once_and_signing_out_ends_the_login(person, stranger):
    link = person.write("/me/signin-link")["sign_in_link"]
    assert (
        stranger.get(
            "/api/v1/me", headers={"Authorization": f"Bearer {link.split('=')[1]}"}
        ).status_code
        == 401
    )
    cookie = stranger.get(link).headers["set-cookie"]
    assert "HttpOnly" in cookie and stranger.get("/api/v1/me").is_success
    stranger.post("/signout")
    assert stranger.get("/api/v1/me", headers={"Cookie": cookie.split(";")[0]}).status_code == 401
    assert stranger.get(link).status_code == 401


def test_passwords_sign_in_until_too_many_are_wrong(person, stranger):
    assert person.patch("/me", json={"password": "short"}).status_code == 422
    name = person.ok("PATCH", "/me", json={"password": "a long 密码 here"})["name"]

    def attempt(password):
        return stranger.post(
            "/signin", data={"name": name.upper(), "password": password}
        ).status_code

    assert attempt("a long 密码 here") == 303
    assert [attempt("wrong") for _ in range(10)] == [401] * 10
    assert attempt("a long 密码 here") == 429
    stranger.cookies.clear()  # those mistakes were this browser's alone
    assert attempt("a long 密码 here") == 303


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}],
)
def test_another_site_cannot_use_the_login(person, stranger, headers):
    stranger.get(person.write("/me/signin-link")["sign_in_link"])
    assert stranger.post("/api/v1/todos", json={"title": "x"}, headers=headers).status_code == 403
    assert stranger.post("/api/v1/todos", json={"title": "x"}).status_code == 201


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [("read", {"search", "status"}), ("ingest", {"add", "status"}), ("device", {"add"})],
)
def test_scopes_and_revocation(person, scope, allowed):
    token = person.write("/tokens", name="script", scope=scope)
    headers = {"Authorization": f"Bearer {token['token']}"}
    answers = {
        "search": person.get("/search?q=a", headers=headers),
        "status": person.get("/status", headers=headers),
        "add": person.post("/events", json={"events": []}, headers=headers),
        "chat": person.post("/chat", json={"message": "a"}, headers=headers),
        "mint": person.post("/tokens", json={"name": "a"}, headers=headers),
    }
    assert {name for name, answer in answers.items() if answer.status_code != 403} == allowed
    person.ok("DELETE", f"/tokens/{token['id']}")
    assert person.get("/status", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/events?limit=201", "limit"),
        ("/events?cursor=junk", "next_cursor"),
        ("/events/1", "event_id"),
        ("/nope", "openapi"),
    ],
)
def test_bad_requests_get_problem_documents(person, path, words):
    answer = person.get(path)
    assert (
        answer.headers["content-type"] == "application/problem+json"
        and words in answer.json()["detail"]
    )


@pytest.mark.parametrize(
    "body",
    [b"{", b"[" * 100_000, b"\xff\xfe", b'{"message": "\\ud800"}', b" " * 2_000_000],
    ids=len,
)
def test_hostile_json_is_refused(person, body):
    assert person.post(
        "/chat", content=body, headers={"Content-Type": "application/json"}
    ).status_code in (400, 413, 422)
