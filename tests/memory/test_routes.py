from tests.harness.fake_model import ANALYSIS
from tests.pictures import screenshot


def test_entities_and_history(person):
    def works_at(name):
        entity = {"name": name, "type": "organisation"}
        fact = {"subject": "user", "attribute": "employer", "value": name, "entities": [entity]}
        return person.write("/memories", content=f"I work at {name}", **fact)

    old, new = works_at("Acme"), works_at("Globex")
    history = person.items(f"/memories/{old['id']}/history")
    assert [(m["id"], m["state"]) for m in history] == [
        (new["id"], "current"),
        (old["id"], "superseded"),
    ]
    entities = person.items("/entities", kind="organisation")
    assert [person.read(f"/entities/{each['id']}")["name"] for each in entities] == [
        "Globex",
        "Acme",
    ]


def test_a_doubt_is_listed_and_decided_on_the_command_line(person, model):
    person.use(model)
    fact = {"content": "Owns a kayak", "quote": "My kayak", "confidence": 0.3}
    model.analyse = lambda asked: ANALYSIS | {"facts": [fact]}
    person.upload(screenshot(["My kayak"], (400, 200)))
    person.settle()
    [review] = person.items("/reviews")
    assert "Owns a kayak" in person.instance.run("review", "list", TOKEN=person.token).stdout
    decided = person.instance.run("review", "decide", review["id"], "confirm", TOKEN=person.token)
    assert decided.returncode == 0, decided.stderr
    assert person.items("/reviews") == [] and person.items("/memories")[0]["confirmed"]
