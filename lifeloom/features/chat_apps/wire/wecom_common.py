"""What WeCom's three kinds of bot share: limits, errors, cards and the cipher."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from lifeloom.features.chat_apps.wire.chat_app import Card, Letter, slow_down
from lifeloom.features.chat_apps.wire.markup import defused
from lifeloom.services.remote.wecom_api import WeComError

RATES = {timedelta(minutes=1): 30, timedelta(hours=1): 1000}
CARD_CHARACTERS = 112
_CARD_EXISTS = 42014  # a card with that `task_id` was sent before
_BUSY = (-1, 45009, 45033, 846607)


@contextmanager
def waiting_if_busy() -> Iterator[None]:
    try:
        yield
    except WeComError as error:
        if error.code not in _BUSY:
            raise
        raise slow_down("WeCom") from None


def deliver(send: Callable[[dict[str, Any]], Any], letter: Letter, kind: str, text: str) -> Any:
    """The letter's card, or else `text` as `kind`. A card that was sent before is no error."""
    body = {"content": text}
    if card := letter.content.card:
        kind, body = "template_card", template_card(card, letter.id)
    try:
        return send({"msgtype": kind, kind: body})
    except WeComError as error:
        if error.code != _CARD_EXISTS:
            raise
    return {}


def template_card(card: Card, card_id: str) -> dict[str, Any]:
    shown = {"task_id": card_id, "sub_title_text": defused(card.text)}
    if card.buttons is None:
        action = {"type": 1, "url": card.url}  # a notice must have one
        title = {"title": card.status}
        return shown | {"card_type": "text_notice", "main_title": title, "card_action": action}
    approve, reject = card.buttons
    return shown | {
        "card_type": "button_interaction",
        "main_title": {"title": card.title},
        "button_list": [
            {"text": approve, "style": 1, "key": "approve"},
            {"text": reject, "style": 2, "key": "reject"},
        ],
    }


def decrypt(encoded_key: str, ciphertext: bytes) -> bytes:
    """AES-256-CBC, padded to 32 bytes. Raises `ValueError` if it is not that."""
    key = base64.b64decode(encoded_key.rstrip("=") + "=")
    cipher = Cipher(algorithms.AES256(key), modes.CBC(key[:16])).decryptor()
    unpadder = padding.PKCS7(256).unpadder()
    return unpadder.update(cipher.update(ciphertext) + cipher.finalize()) + unpadder.finalize()
