"""Setting bots up. The owner's serve every user; anyone else's serve that user alone."""

from uuid import UUID

from sqlmodel import col, delete, func, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import localise, owner_id
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.database import CHANNEL
from lifeloom.core.errors import ConflictError, LifeloomError, gone, too_many
from lifeloom.features.chat_apps.models import TOPIC, Bot, BotState, Chat, shared_label
from lifeloom.features.chat_apps.wire.kinds import KINDS, AnyApp

CHANGED_TOPIC = "bots"  # announced for `SYSTEM`
MAX_BOTS = 10


def usable_bots(app: App, user_id: int) -> list[Bot]:
    query = select(Bot).where(col(Bot.user_id).in_([user_id, owner_id(app)]))
    with app.transaction(SYSTEM) as system:
        bots = system.exec(query.order_by(col(Bot.id))).all()
    return [bot for bot in bots if bot.user_id == user_id or KINDS[bot.kind].listens]


def usable_bot(app: App, user_id: int, bot_id: UUID) -> Bot:
    for bot in usable_bots(app, user_id):
        if bot.id == bot_id:
            return bot
    raise gone()


def find_bot(app: App, bot_id: UUID) -> Bot | None:
    """Whoever's it is."""
    with app.transaction(SYSTEM) as system:
        return system.get(Bot, bot_id)


def add_bot(tx: Tx, service: AnyApp) -> Bot:
    """The credentials are tried first."""
    if tx.exec(select(func.count()).select_from(Bot)).one() >= MAX_BOTS:
        raise too_many(MAX_BOTS)
    identity, name = _identify(tx, service)
    tx.sql("SELECT pg_advisory_xact_lock(%s)", identity)
    with tx.app.transaction(SYSTEM) as system:
        if system.exec(select(Bot.id).where(Bot.identity == identity)).first():
            raise ConflictError("That bot is set up already. Use it, or remove it first.")
    _verify(tx, service)
    bot = Bot(
        user_id=tx.user_id,
        kind=service.kind,
        identity=identity,
        name=name,
        credentials=service.model_dump(),
        state_since=clock.now(),
    )
    tx.insert(bot)
    if not service.listens:  # giving a robot's address is choosing its group
        group = Chat(
            user_id=tx.user_id,
            bot_id=bot.id,
            kind=bot.kind,
            account=identity,
            label=identity,
            remote_id="",
            name=name,
            is_group=True,
            is_allowed=True,
            notifies=True,
        )
        tx.insert(group)
    _changed(tx)
    return bot


def renew_bot(tx: Tx, bot_id: UUID, service: AnyApp) -> Bot:
    """New credentials for the same bot, which keeps its linked accounts."""
    bot = tx.need(Bot, bot_id)
    identity, name = _identify(tx, service)
    if identity != bot.identity:
        raise ConflictError("Those belong to another bot. Add it as a new one.")
    _verify(tx, service)
    tx.refresh(bot, with_for_update={"key_share": True})
    bot.name, bot.credentials, bot.revision = name, service.model_dump(), bot.revision + 1
    bot.state, bot.state_since, bot.error = "connecting", clock.now(), None
    _changed(tx)
    return bot


def remove_bot(tx: Tx, bot_id: UUID) -> None:
    """Every account linked through it goes too. Conversations stay."""
    tx.delete(tx.need(Bot, bot_id))
    _changed(tx)


def note_state(app: App, bot: Bot, state: BotState, error: LifeloomError | None = None) -> None:
    with app.transaction(bot.user_id) as tx:
        if (row := tx.get(Bot, bot.id)) and row.revision == bot.revision:
            row.state_since = row.state_since if row.state == state else clock.now()
            row.state, row.error = state, error.stored() if error else None
            tx.announce(TOPIC)


def _identify(tx: Tx, service: AnyApp) -> tuple[int, str]:
    identity, name = service.identify(tx.app.settings)
    return shared_label(tx.app, service.kind, identity), name


def _verify(tx: Tx, service: AnyApp) -> None:
    greeting = localise(tx, "This is a test. Notifications reach you here.")
    service.verify(tx.app.settings, greeting)


def _changed(tx: Tx) -> None:
    tx.sql("SELECT pg_notify(%s, %s)", CHANNEL, f"{SYSTEM} {CHANGED_TOPIC}")
    tx.announce(TOPIC)


def delete_own_bots(tx: Tx) -> None:
    tx.exec(delete(Bot).where(col(Bot.user_id) == tx.user_id))
    tx.announce(CHANGED_TOPIC)
