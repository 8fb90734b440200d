"""WeCom: a smart bot's socket, and the HTTP API of a self-built app and a group robot."""

import base64
import hashlib
import json
import os
import re
import time
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from websockets.exceptions import ConnectionClosed

from tests.chat_apps.fake_chat import Bubble, FakeChat, unique

_ERRORS = {"busy": 45009, "refuse": 60020}


def encrypt(key, plain):
    padding = 32 - len(plain) % 32
    cipher = Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor()
    return cipher.update(plain + bytes([padding]) * padding) + cipher.finalize()


class _WeCom(FakeChat):
    deadline = 5

    def _checked(self, text, limit):
        self.require(0 < len(text.encode()) <= limit, "text is empty or too long")
        self.require(not re.search(r"<[@a-z]|\]\(|!\[", text), "it pings, links or loads")
        return text

    def _show_card(self, chat, card, **extra):
        if any(bubble.card_id == card["task_id"] for bubble in self.bubbles):
            return 42014
        self.require(re.fullmatch(r"[\w@-]{1,128}", card["task_id"], re.A), "a bad task_id")
        self.require(len(card["sub_title_text"]) <= 160, "a card's text is too long")
        buttons = [button["key"] for button in card["button_list"]]
        text, card_id = card["sub_title_text"], card["task_id"]
        self.show(Bubble(chat, text, buttons=buttons, card_id=card_id, extra=extra))
        return 0


class FakeBot(_WeCom):
    """It delivers no frame again, and takes a reply on any later connection."""

    kind, limit = "wecom_bot", 20_480

    def reset(self):
        super().reset()
        self.tickets, self.streams, self.asides, self.pings = {}, {}, [], 0

    @property
    def credentials(self):
        return {"kind": "wecom_bot", "bot_id": self.id, "secret": self.secret}

    def write(self, member, text, group=None, image=None):
        said = {"msgtype": "text", "text": {"content": f"@Lifeloom {text}" if group else text}}
        if image:
            key, path = os.urandom(32), f"/{unique()}"
            self.files[path] = encrypt(key, image)
            file = {"url": self.origin + path, "aeskey": base64.b64encode(key).decode().rstrip("=")}
            items = [said, {"msgtype": "image", "image": file}]
            said = {"msgtype": "mixed", "mixed": {"msg_item": items}}
        self.repeat(message := self._from(member, group) | said)
        return message

    def repeat(self, message):
        self._push("aibot_msg_callback", message)

    def press(self, member, card, key):
        click = {"template_card_event": {"event_key": key, "task_id": card.card_id}}
        event = {"msgtype": "event", "event": {"eventtype": "template_card_event", **click}}
        group = card.chat if card.chat.startswith("G") else None
        self._push("aibot_event_callback", self._from(member, group) | event)

    def evict(self):
        self._push("aibot_event_callback", {"event": {"eventtype": "disconnected_event"}})

    def _from(self, member, group):
        place = {"chattype": "group", "chatid": group} if group else {"chattype": "single"}
        return {"msgid": unique(), "aibotid": self.id, "from": {"userid": member}, **place}

    def _push(self, command, body):
        chat = body.get("chatid") or body.get("from", {}).get("userid")
        self.tickets[ticket := unique()] = chat, time.monotonic()
        with suppress(ConnectionClosed, AttributeError):
            self.socket.send(
                json.dumps({"cmd": command, "headers": {"req_id": ticket}, "body": body})
            )

    def handle(self, exchange):
        data, name = self.files.get(exchange.path), "attachment; filename=%E5%9B%BE.png"
        exchange.reply(200 if data else 403, data or b"", {"Content-Disposition": name})

    def converse(self, socket):
        with suppress(ConnectionClosed):
            for data in socket:
                frame = json.loads(data)
                command, body, ticket = frame["cmd"], frame.get("body"), frame["headers"]["req_id"]
                is_final = command == "aibot_send_msg" or (body or {}).get("stream", {}).get(
                    "finish"
                )
                fault = self.next_fault() if is_final else None
                if command == "aibot_subscribe":
                    code = self._subscribe(socket, body)
                elif socket is not self.socket or fault == "lose request":
                    code = 846609
                else:
                    code = _ERRORS.get(fault) or getattr(self, command)(body, ticket)
                if fault in ("lose answer", "lose request"):
                    return self.drop()
                socket.send(
                    json.dumps({"headers": frame["headers"], "errcode": code, "errmsg": ""})
                )
        return None

    def _subscribe(self, socket, body):
        if body != {"bot_id": self.id, "secret": self.secret}:
            return 853000
        self.evict()
        self.socket, self.connections = socket, self.connections + 1
        return 0

    def ping(self, body, ticket):
        self.pings += 1
        return 0

    def aibot_respond_msg(self, body, ticket):
        if ticket not in self.tickets:
            return 846605
        (chat, asked_at), stream = self.tickets[ticket], body["stream"]
        is_new = stream["id"] not in self.streams
        bubble = self.streams.setdefault(stream["id"], Bubble(chat, is_finished=False))
        if bubble.is_finished:
            return 0
        if not self.within_rate(chat, 30):
            return 846607
        bubble.text, bubble.is_finished = (
            self._checked(stream["content"], self.limit),
            stream["finish"],
        )
        if not bubble.is_finished:
            self.ack_seconds.append(time.monotonic() - asked_at)
        (self.show if is_new else self.on_shown)(bubble)
        return 0

    def aibot_send_msg(self, body, ticket):
        if not self.within_rate(chat := body["chatid"], 30):
            return 846607
        if body["msgtype"] == "template_card":
            return self._show_card(chat, body["template_card"])
        self.show(Bubble(chat, self._checked(body["markdown"]["content"], self.limit)))
        return 0

    def aibot_respond_update_msg(self, body, ticket):
        (chat, pressed_at), card = self.tickets[ticket], body["template_card"]
        self.require(time.monotonic() - pressed_at < self.deadline, "a late update")
        self.require(card["card_action"]["url"], "a notice with no action")
        [bubble] = [each for each in self.cards(chat) if each.card_id == card["task_id"]]
        if "userids" in body:
            self.asides += [(member, card["sub_title_text"]) for member in body["userids"]]
        else:
            bubble.status, bubble.buttons = card["main_title"]["title"], []
        return 0


class FakeApp(_WeCom):
    """Set `call_back` to a function that posts a query and a body to the callback address."""

    kind, limit, agent_id = "wecom_app", 2048, 1000002

    def reset(self):
        super().reset()
        self.key, self.tokens, self.codes, self.seen = os.urandom(32), [], {}, set()

    @property
    def credentials(self):
        key = base64.b64encode(self.key).decode().rstrip("=")
        names = {"kind": "wecom_app", "corp_id": self.id, "agent_id": self.agent_id}
        return names | {"secret": self.secret, "token": "Tok3n", "aes_key": key}

    @property
    def robot(self):
        address = f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={self.secret}"
        return {"kind": "wecom_robot", "webhook": address}

    def write(self, member, text, image=None):
        said = {"MsgType": "text", "Content": text}
        if image:
            self.files[media_id := unique()] = image
            said = {"MsgType": "image", "MediaId": media_id}
        self.repeat(message := {"FromUserName": member, "MsgId": unique(), **said})
        return message

    def press(self, member, card, key):
        self.codes[code := unique()] = card.card_id
        click = {"EventKey": key, "TaskId": card.card_id, "ResponseCode": code}
        self.repeat({"FromUserName": member, "Event": "template_card_event", **click})

    def repeat(self, message):
        with self.timed():
            answer = self.call_back(*self.sealed(message))
        assert (answer.status_code, answer.content) == (200, b"")

    def sealed(self, message, age=0):
        fields = {"ToUserName": self.id, "AgentID": self.agent_id} | message
        xml = "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in fields.items())
        plain = f"<xml>{xml}</xml>".encode()
        framed = os.urandom(16) + len(plain).to_bytes(4) + plain + self.id.encode()
        ciphertext = base64.b64encode(encrypt(self.key, framed)).decode()
        query = {"timestamp": str(int(time.time()) - age), "nonce": unique()}
        signed = "".join(sorted(["Tok3n", *query.values(), ciphertext]))
        query["msg_signature"] = hashlib.sha1(signed.encode()).hexdigest()
        return query, f"<xml><Encrypt><![CDATA[{ciphertext}]]></Encrypt></xml>"

    def handle(self, exchange):
        url = urlsplit(exchange.path)
        path, query = url.path.removeprefix("/cgi-bin/"), dict(parse_qsl(url.query))
        body = json.loads(exchange.body or "{}")
        fault = self.next_fault() if path.endswith("/send") else None
        if path == "gettoken":
            answer = self._token(query)
        elif fault in (*_ERRORS, "lose request"):
            answer = {"errcode": _ERRORS.get(fault)}
        elif path == "webhook/send":
            answer = self._post(query, body)
        elif query["access_token"] not in self.tokens:
            answer = {"errcode": 42001}
        elif path == "media/get":
            answer = self.files.get(query["media_id"]) or {"errcode": 40007}
        else:
            self.require(body["agentid"] == self.agent_id, "another agent")
            answer = self._send(body) if path == "message/send" else self._update(body)
        if fault in ("lose answer", "lose request"):
            exchange.close_connection = True
        else:
            exchange.reply(200, answer)

    def _token(self, query):
        if query != {"corpid": self.id, "corpsecret": self.secret}:
            return {"errcode": 40001, "errmsg": "invalid credential"}
        self.tokens.append(unique())
        return {"errcode": 0, "access_token": self.tokens[-1], "expires_in": 7200}

    def _post(self, query, body):
        if query["key"] != self.secret:
            return {"errcode": 93000, "errmsg": "invalid webhook url"}
        if not self.within_rate("robot", 20):
            return {"errcode": 45009}
        self.show(Bubble("robot", self._checked(body["markdown"]["content"], 4096)))
        return {"errcode": 0}

    def _send(self, body):
        member, words = body["touser"], json.dumps(body)
        is_duplicate = body.get("enable_duplicate_check") and words in self.seen
        self.seen.add(words)
        if is_duplicate or not self.within_rate(member, 30):
            return {"errcode": 0}  # and the message is dropped
        if body["msgtype"] == "text":
            self.show(Bubble(member, self._checked(body["text"]["content"], self.limit)))
            return {"errcode": 0}
        self.codes[code := unique()] = body["template_card"]["task_id"]
        return {"errcode": self._show_card(member, body["template_card"]), "response_code": code}

    def _update(self, body):
        if not (card_id := self.codes.pop(body["response_code"], None)):
            return {"errcode": 60140}
        [bubble] = [each for each in self.cards(*body["userids"]) if each.card_id == card_id]
        bubble.status, bubble.buttons = body["button"]["replace_name"], []
        return {"errcode": 0}


def environment(slack, bot, app):
    """The settings that point Lifeloom at these fakes."""
    return {
        "slack_url": f"{slack.origin}/api/",
        "wecom_bot_url": bot.socket_url,
        "wecom_url": app.origin,
    }
