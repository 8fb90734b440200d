"""A marker goes in by each way, is deleted, and is then looked for behind every door."""

import random
import string

from lifeloom.core.accounts.users import owner_id
from lifeloom.services.gateway.audit import COPY_KEPT
from tests.forgetting import doors
from tests.forgetting.ways import WAYS, Life, a_fact_that_the_agent_forgets
from tests.harness.servers import Sink
from tests.users.household import Member, household

READS = [(name, {}) for name in ("list_memories", "list_todos", "list_notes", "get_recent")]
KEPT = ("keep bees", "okafor", "about quince", "about medlar", "about loquat", "sloe", "rowan")


def test_what_is_deleted_is_gone_from_every_door(instance, model, time_travel, tmp_path):
    chance = random.Random(18)
    markers = {way.__name__: "".join(chance.choices(string.ascii_lowercase, k=9)) for way in WAYS}
    markers[undoable := a_fact_that_the_agent_forgets.__name__] = "舍曲林"
    (notes := tmp_path / "notes").mkdir()
    with household(instance, tmp_path, "forgetting") as home, Sink() as sink:
        user = Member(home, owner_id(home.app))
        user.use(model)
        smtp = {"smtp_url": "smtp://127.0.0.1:1", "smtp_from": "me@example.com", "tool_set": "all"}
        user.ok("PATCH", "/settings/agent", json=smtp)
        user.ok("POST", "/receivers", json={"kind": "webhook", "address": sink.origin})
        user.ok("POST", "/profiles", json={"name": "Leo"})  # else its routes are tried with any id
        life = Life(user, model, time_travel, notes)
        under_way = [way(life, markers[way.__name__]) for way in WAYS]
        for each in under_way:
            next(each)
        life.settle()
        for kind in ("reasoning", "digest"):
            user.run(kind)
        export = [("", home.send({"method": "GET", "url": "/api/v1/export"}, user)[1])]
        for door in (export, doors.columns(user)):
            assert doors.showing(markers, door).keys() == markers.keys()

        for each in under_way:
            next(each, None)
        model.requests.clear()
        downloads = doors.showing(markers, doors.routes(home, user, "/file"))
        assert downloads == {}  # even before the stored files are written again
        life.settle()
        for conversation in user.ok("GET", "/conversations", params={"limit": 200})["items"]:
            life.say("What do I take?", conversation=conversation["id"])
        life.post("News of pills, a dentist, a locker, the rent and the biopsy")
        life.say("Pills, dentist, locker, rent, biopsy, gossip?", calls=READS)
        user.run("reasoning")
        assert model.reasonings
        shown = list(doors.routes(home, user))
        everything = shown, doors.prompts(model), doors.columns(user), doors.files(user)
        assert doors.showing(markers, *everything) == {undoable: {"audit_entries.undo"}}
        kept = doors.showing({each: each for each in KEPT}, shown)
        assert all("GET /api/v1/export" in kept[each] for each in KEPT)
        assert all("GET /api/v1/uploads/{upload_id}/file" in kept[each] for each in KEPT[2:-1])

        time_travel.moment += COPY_KEPT
        user.run("maintenance")
        assert doors.showing(markers, doors.columns(user)) == {}
