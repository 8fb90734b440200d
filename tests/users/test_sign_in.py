from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from argon2 import PasswordHasher

from lifeloom.core.accounts import passwords, users
from lifeloom.core.errors import LifeloomError

PASSWORD = "a long 密码 here"
FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0"


@pytest.fixture
def attempt(account, monkeypatch, time_travel):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(1, 8, 1))
    time_travel.advance(days=account.user_id)  # past the attempts of other tests
    with account.transaction() as tx:
        passwords.set_password(tx, PASSWORD, keep=None)
        own_name = users.current_user(tx).name

    def attempt(password, address="192.0.2.1", browser="", name=own_name):
        try:
            return passwords.check_password(account.app, name, password, address, browser)
        except LifeloomError as error:
            return -error.status

    return attempt


def test_a_stranger_locks_out_only_their_own_address(attempt, account, time_travel):
    assert [attempt("wrong", f"2001:db8::{n}") for n in range(11)] == [-401] * 10 + [-429]
    assert attempt(PASSWORD, "2001:db8::ffff") == -429
    assert attempt(PASSWORD) == account.user_id
    time_travel.advance(minutes=14)
    assert attempt("wrong", "2001:db8::1") == -429
    time_travel.advance(minutes=1)
    assert attempt(PASSWORD, "2001:db8::1") == account.user_id


def test_many_strangers_cannot_lock_out_a_known_browser(attempt, account):
    assert [attempt("wrong", f"192.0.2.{n}") for n in range(51)] == [-401] * 50 + [-429]
    known = passwords.known_browser(account.app, account.user_id)
    anothers = passwords.known_browser(account.app, account.user_id + 1)
    assert [attempt(PASSWORD, browser=each) for each in ("", anothers, "a.密")] == [-429] * 3
    assert attempt(PASSWORD, browser=known) == account.user_id
    assert [attempt("wrong", browser=known) for _ in range(11)] == [-401] * 10 + [-429]


def test_unknown_names_and_parallel_guesses_are_limited_alike(attempt):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(attempt, ["wrong"] * 16)).count(-401) == 10
    assert [attempt("wrong", name="nobody") for _ in range(11)] == [-401] * 10 + [-429]
    assert [attempt("wrong", name=f"no {n}") for n in range(11)] == [-401] * 10 + [-429]


def test_logins_are_listed_and_a_new_password_ends_the_others(person, new_browser):
    def link():
        return person.write("/me/signin-link")["sign_in_link"]

    here, there, spare = new_browser(link(), **{"User-Agent": FIREFOX}), new_browser(link()), link()
    logins = here.get("/api/v1/logins").json()["items"]
    assert [each["browser"] for each in logins if each["is_current"]] == ["Firefox, Windows"]
    name = here.patch("/api/v1/me", json={"password": PASSWORD}).json()["name"]
    assert there.get("/api/v1/me").status_code == there.get(spare).status_code == 401
    assert here.get("/api/v1/me").is_success and len(person.items("/logins")) == 1
    answer = there.post("/signin", data={"name": name.upper(), "password": PASSWORD})
    assert answer.status_code == 303
    assert here.delete("/api/v1/logins").status_code == 204
    assert there.get("/api/v1/me").status_code == 401


def test_revoking_a_login_ends_its_open_stream(person, new_browser):
    browser = new_browser(person.write("/me/signin-link")["sign_in_link"])
    with browser.stream("GET", "/api/v1/live", timeout=60) as live:
        lines = live.iter_lines()
        assert "ready" in next(lines)
        person.ok("DELETE", f"/logins/{person.items('/logins')[0]['id']}")
        with pytest.raises(httpx2.RemoteProtocolError):
            list(lines)


def test_an_invitation_outlives_a_chat_apps_preview_but_not_the_next_one(instance, new_browser):
    invited = instance.owner.write("/users", name="  Mei 梅 ")
    assert (invited["name"], invited["seen_at"]) == ("Mei 梅", None)
    again = instance.owner.write(f"/users/{invited['id']}/invitation")["sign_in_link"]
    assert new_browser().get(invited["sign_in_link"]).status_code == 401
    preview = new_browser(again, **{"User-Agent": "Slackbot-LinkExpanding 1.0"})
    assert preview.get("/api/v1/me").status_code == 401
    assert new_browser(again).get("/api/v1/me").json()["name"] == "Mei 梅"
    assert "Mei 梅  last seen" in instance.run("user", "list").stdout.replace("\x1b[0m", "")
    assert instance.run("user", "delete", "mei 梅", "--yes").returncode == 0
    assert instance.owner.post(f"/users/{invited['id']}/invitation").status_code == 404


def test_changing_a_password_needs_the_old_one_or_a_reset(person, instance):
    def change(**fields):
        return person.patch("/me", json={"password": "another password"} | fields).status_code

    name = person.ok("PATCH", "/me", json={"password": PASSWORD})["name"]
    assert (change(), change(current_password="wrong")) == (403, 403)
    assert change(current_password=PASSWORD) == 200
    assert [change(current_password=PASSWORD) for _ in range(10)] == [403] * 9 + [429]
    assert "/signin?code=" in instance.run("user", "reset", name).stdout
    assert change() == 200

    own = f"/users/{instance.owner.items('/users')[0]['id']}/password-reset"
    token = instance.owner.write("/tokens", name="not the server's")["token"]
    assert instance.owner.post(own, headers={"Authorization": f"Bearer {token}"}).status_code == 403
    assert (person.post(own).status_code, instance.owner.post(own).status_code) == (403, 201)
