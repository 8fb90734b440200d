import pytest

from lifeloom.core.paging import Paging
from lifeloom.features.stories import telling
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.memory import feedback, profiles, views
from lifeloom.services.memory.candidates import Candidate, Filing

CALM = "The Moon Boat\n\nMia sailed to the moon. She paid the ferry 30 coins.\n\nThen she slept."


def reflection(*badges, summary="She sailed.", world="A silver sea."):
    found = [{"badge": each, "description": f"She showed {each}."} for each in badges]
    return {"summary": summary, "world": world, "badges": found}


def in_turn(*answers):
    waiting = list(answers)
    return lambda asked: waiting.pop(0)


class Home:
    """A parent and a child, with no worker."""

    def __init__(self, account, model):
        self.account, self.model, self.transaction = account, model, account.transaction
        account.use(model)
        model.chat = lambda asked: CALM
        with self.transaction() as tx:
            self.child = profiles.add(tx, "Mia").id

    def remember(self, content, kind=None, own=False, **fields):
        fact = Candidate(content=content, quote=content, **{"importance": 0.7} | fields)
        with self.transaction() as tx:
            return feedback.add(tx, fact, Filing(None if own else self.child, kind))

    def memories(self, **wanted):
        with self.transaction() as tx:
            return views.list_memories(tx, views.Filter(**wanted), Paging(limit=200)).items

    def tell(self, wish="", emit=None):
        order = telling.Order(self.child, wish)
        return telling.tell(self.account.app, self.account.user_id, order, emit)

    def prompt(self):
        self.tell()
        return self.model.chats[-1].text

    def call(self, name, **arguments):
        gateway = Gateway(self.account.app, self.account.user_id, own_tools(), Origin("chat"))
        return gateway.call(Call(name, arguments, by_model=False)).result.text


@pytest.fixture
def home(account, model):
    return Home(account, model)
