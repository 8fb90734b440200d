import pytest

from tests.harness.fake_model import Say
from tests.harness.mailbox import Mailbox

MAIL = {"to": ["ann@example.com"], "subject": "Lunch", "body": "Noon on Friday?"}


def calling(*calls, then="Done."):
    """A model that makes these calls, and says `then` once it has their results."""
    return lambda asked: then if asked.results else Say(calls=list(calls))


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture
def user(person, model, mailbox):
    """A person with a model and outgoing mail."""
    person.use(model)
    person.ok("PATCH", "/settings/agent", json=mailbox.settings)
    return person
