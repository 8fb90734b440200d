"""Reads the signed and encrypted calls that WeCom makes to a self-built app."""

import base64
import hashlib
import hmac
from dataclasses import dataclass
from datetime import timedelta

from lifeloom.core import clock
from lifeloom.core.errors import ForbiddenError
from lifeloom.features.chat_apps.wire.chat_app import Address, Heard, Listener, Press
from lifeloom.features.chat_apps.wire.wecom_app import SelfBuiltApp
from lifeloom.features.chat_apps.wire.wecom_common import decrypt

MAX_AGE = timedelta(days=1)  # repeats are known as such for longer than this


@dataclass(frozen=True)
class Signed:
    msg_signature: str = ""
    timestamp: str = ""
    nonce: str = ""


def opened(app: SelfBuiltApp, signed: Signed, ciphertext: str) -> bytes:
    parts = sorted([app.token, signed.timestamp, signed.nonce, ciphertext])
    expected = hashlib.sha1("".join(parts).encode()).hexdigest()
    if not hmac.compare_digest(expected.encode(), signed.msg_signature.encode()):
        raise refused()
    try:
        plain = decrypt(app.aes_key, base64.b64decode(ciphertext))
    except ValueError:
        raise refused() from None
    end = 20 + int.from_bytes(plain[16:20])
    if plain[end:] != app.corp_id.encode():
        raise refused()
    return plain[20:end]


def handle(app: SelfBuiltApp, signed: Signed, body: bytes, listener: Listener) -> None:
    fields = _fields(opened(app, signed, _fields(body).get("Encrypt", "")))
    sent_at = int(signed.timestamp) if signed.timestamp.isdecimal() else 0
    is_recent = clock.now().timestamp() - sent_at < MAX_AGE.total_seconds()
    if not (is_recent and fields.get("AgentID") == str(app.agent_id)):
        raise refused()
    member = fields.get("FromUserName", "")
    address = Address(chat=member, asker=member)
    if fields.get("Event") == "template_card_event":
        if (key := fields.get("EventKey")) in ("approve", "reject"):
            code = fields.get("ResponseCode", "")
            listener.press(Press(address, fields.get("TaskId", ""), key == "approve", code))
    elif message_id := fields.get("MsgId"):
        is_image = fields.get("MsgType") == "image"
        files = [{"name": "image", "media_id": fields.get("MediaId", "")}] if is_image else []
        listener.hear(Heard(message_id, address, fields.get("Content", "").strip(), files))


def _fields(xml: bytes) -> dict[str, str]:
    from lxml import etree

    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise refused() from None
    return {str(child.tag): child.text or "" for child in root}


def refused() -> ForbiddenError:
    return ForbiddenError(
        "That is not a call from this WeCom app. Check its Token, EncodingAESKey and AgentId."
    )
