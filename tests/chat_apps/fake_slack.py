"""Slack's Web API and Socket Mode."""

import json
import re
import threading
import time
from contextlib import suppress
from urllib.parse import parse_qsl

from websockets.exceptions import ConnectionClosed

from tests.chat_apps.fake_chat import Bubble, FakeChat, unique

BOT = "UBOT"


class FakeSlack(FakeChat):
    kind, deadline, limit = "slack", 3, 3800

    def reset(self):
        super().reset()
        self.unacknowledged, self.asides, self._clock = {}, [], 0

    @property
    def credentials(self):
        tokens = {"bot_token": f"xoxb-{self.secret}", "app_token": f"xapp-{self.secret}"}
        return {"kind": "slack", **tokens}

    def direct(self, member):
        return f"D{member}"

    def write(self, member, text, group=None, image=None, thread=None, **more):
        event = {"user": member, "ts": self._ts(), "text": text, **more}
        if group:
            event |= {"type": "app_mention", "channel": group, "text": f"<@{BOT}> {text}"}
        else:
            event |= {"type": "message", "channel": self.direct(member), "channel_type": "im"}
        if thread:
            event["thread_ts"] = thread
        if image:
            self.files[path := f"/files/{unique()}"] = image
            file = {"name": "shot.png", "mimetype": "image/png"}
            file["url_private_download"] = self.origin + path
            event |= {"subtype": "file_share", "files": [file]}
        payload = {"type": "event_callback", "team_id": self.id, "event_id": unique()}
        self.repeat(message := payload | {"event": event})
        return message

    def repeat(self, message):
        self._push("events_api", message)

    def press(self, member, card, key):
        action = {"type": "button", "action_id": key, "block_id": "b", "value": card.card_id}
        payload = {
            "type": "block_actions",
            "team": {"id": self.id},
            "user": {"id": member},
            "channel": {"id": card.chat},
            "message": {"ts": card.extra["ts"], "thread_ts": card.thread},
            "actions": [action],
        }
        self._push("interactive", payload)

    def ask_to_reconnect(self):
        self.socket.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))

    def _push(self, kind, payload):
        envelope = {"type": kind, "envelope_id": unique(), "payload": payload}
        with self.lock:
            self._send(envelope)

    def _send(self, envelope):
        self.unacknowledged[envelope["envelope_id"]] = envelope, time.monotonic()
        with suppress(ConnectionClosed, AttributeError):
            self.socket.send(json.dumps(envelope))

    def converse(self, socket):
        if socket.request.path != f"/{self.secret}?ticket=1":
            return
        socket.send(json.dumps({"type": "hello"}))
        self.socket, self.connections = socket, self.connections + 1
        threading.Thread(target=self._retry, daemon=True).start()
        with suppress(ConnectionClosed):
            for data in socket:
                if sent := self.unacknowledged.pop(json.loads(data)["envelope_id"], None):
                    self.ack_seconds.append(time.monotonic() - sent[1])

    def _retry(self):
        """What was not acknowledged comes again, here without Slack's minutes of delay."""
        for envelope, _ in list(self.unacknowledged.values()):
            with self.lock:
                self._send(envelope | {"retry_attempt": 1})
            time.sleep(0.02)

    def _ts(self):
        with self.lock:
            self._clock = max(self._clock + 1, time.time_ns() // 1000)
            return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def handle(self, exchange):
        method = exchange.path.removeprefix("/api/")
        token = "xapp" if method == "apps.connections.open" else "xoxb"
        is_known = exchange.headers["authorization"] == f"Bearer {token}-{self.secret}"
        if method.startswith("/files/"):
            data = self.files.get(method) if is_known else None
            media_type = "image/png" if data else "text/html"
            return exchange.reply(200, data or b"<html>Sign in", {"Content-Type": media_type})
        if not is_known:
            return exchange.reply(200, {"ok": False, "error": "invalid_auth"})
        is_json = exchange.body.startswith(b"{")
        given = json.loads(exchange.body) if is_json else dict(parse_qsl(exchange.body.decode()))
        fault = self.next_fault() if method == "chat.postMessage" else None
        if fault == "busy":
            return exchange.reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": 1})
        if fault == "refuse":
            return exchange.reply(200, {"ok": False, "error": "channel_not_found"})
        answer = {} if fault == "lose request" else getattr(self, method.replace(".", "_"))(given)
        if fault:
            exchange.close_connection = True
            return None
        return exchange.reply(200, {"ok": True, **answer})

    def auth_test(self, given):
        return {"team_id": self.id, "team": "Home", "user_id": BOT, "user": "lifeloom"}

    def apps_connections_open(self, given):
        return {"url": f"{self.socket_url}/{self.secret}?ticket=1"}

    def chat_postMessage(self, given):  # noqa: N802
        extra = {"ts": self._ts(), "metadata": given.get("metadata")}
        bubble = Bubble(given["channel"], thread=given.get("thread_ts", ""), extra=extra)
        self.show(self._filled(bubble, given))
        return {"ts": extra["ts"]}

    def chat_postEphemeral(self, given):  # noqa: N802
        self.asides.append((given["user"], given["text"]))
        return {}

    def chat_update(self, given):
        [bubble] = [b for b in self.cards(given["channel"]) if b.extra["ts"] == given["ts"]]
        self._filled(bubble, given)
        return {}

    def conversations_history(self, given):
        found = [
            b.extra if given.get("include_all_metadata") in ("1", "true") else {"ts": b.extra["ts"]}
            for b in self.bubbles
            if (b.chat, b.thread) == (given["channel"], given.get("ts", ""))
            and float(b.extra["ts"]) > float(given["oldest"])
        ]
        end = (start := int(given.get("cursor", 0))) + 15  # a page may be shorter than asked for
        cursor = str(end) if end < len(found) else ""
        return {"messages": found[start:end], "response_metadata": {"next_cursor": cursor}}

    conversations_replies = conversations_history

    def _filled(self, bubble, given):
        bubble.text, bubble.buttons = given["text"], []
        self.require(0 < len(bubble.text) <= self.limit, "text is empty or too long")
        self.require(not re.search("<[!@#]", bubble.text), "it pings")
        self.require(given.get("unfurl_links") is given.get("unfurl_media") is False, "it unfurls")
        for block in given.get("blocks", []):
            if block["type"] == "section":
                bubble.text = block["text"]["text"]
                self.require(0 < len(bubble.text) <= 3000, "a section is too long")
                self.require(block["text"]["type"] == "plain_text", "a section is not plain")
            elif block["type"] == "actions":
                bubble.buttons = [each["action_id"] for each in block["elements"]]
                bubble.card_id = block["elements"][0]["value"]
            elif block["type"] == "context":
                bubble.status = block["elements"][0]["text"]
        return bubble
