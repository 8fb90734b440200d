"""Messages from accounts that are not linked, and messages that are codes."""

from datetime import timedelta

from lifeloom.core.accounts.users import current_user
from lifeloom.core.language import marked
from lifeloom.features.chat_apps.bot_models import TOPIC
from lifeloom.features.chat_apps.incoming import Arrival
from lifeloom.features.chat_apps.models import LinkCode

MAX_GUESSES, GUESS_WINDOW = 5, timedelta(minutes=15)
MAX_GREETINGS, GREETING_WINDOW = 3, timedelta(hours=1)


def greet_stranger(arrival: Arrival) -> None:
    """Nothing that they wrote is kept."""
    with arrival.app.transaction(arrival.bot.user_id) as tx:
        is_due = arrival.count(tx, "stranger", GREETING_WINDOW) < MAX_GREETINGS
        if is_due and arrival.store(tx, "stranger"):
            arrival.notify(
                tx,
                marked(
                    "I answer only linked accounts. If you use this Lifeloom, get a code under "
                    "Settings → Chat apps, and send it to me in a direct message."
                ),
            )


def try_code(arrival: Arrival, code: LinkCode | None) -> None:
    with arrival.app.transaction(arrival.bot.user_id) as tx:
        tx.serialise(f"guesses {arrival.account}")
        guesses = arrival.count(tx, "guess", GUESS_WINDOW)
        is_exposed = arrival.heard.address.is_group
        if code is None or (guesses >= MAX_GUESSES and not is_exposed):
            if guesses <= MAX_GUESSES and arrival.store(tx, "guess"):
                wrong = marked(
                    "That code is wrong, used or expired. Get a new one under Settings → Chat apps."
                )
                too_many = marked("Too many wrong codes. Wait 15 minutes, then send a new one.")
                arrival.notify(tx, wrong if guesses < MAX_GUESSES else too_many)
            return
    _link(arrival, code)


def _link(arrival: Arrival, code: LinkCode) -> None:
    with arrival.app.transaction(code.user_id) as tx:
        use_up = "DELETE FROM link_codes WHERE id = %s"
        if not (arrival.store(tx, "other") and tx.sql(use_up, code.id).rowcount):
            return
        if arrival.heard.address.is_group:
            exposed = marked(
                "Others here could see that code, so it no longer works. Get a new one, and send "
                "it to me in a direct message."
            )
            arrival.notify(tx, exposed)
            return
        chat = arrival.new_chat(tx, arrival.heard.address.asker)
        # A code never moves an account: whoever was tricked into sending one keeps their link.
        if tx.insert_new(chat):
            linked = marked(
                "This account is now linked to $name. Ask me anything, or send a screenshot. Send "
                "“new” to start a new conversation."
            )
            arrival.notify(tx, linked, name=current_user(tx).name)
        else:
            taken = marked("This account is linked already. Unlink it under Settings → Chat apps.")
            arrival.notify(tx, taken)
        tx.announce(TOPIC)
