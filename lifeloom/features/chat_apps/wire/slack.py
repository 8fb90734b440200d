"""A Slack app in Socket Mode. The SDK is loaded only when one is used."""

from contextlib import AbstractContextManager
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.language import marked
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps.wire import chat_app
from lifeloom.features.chat_apps.wire.chat_app import ChatApp, Credential, File, Line, Listener
from lifeloom.features.chat_apps.wire.markup import SLACK

MANIFEST = {
    "display_information": {"name": "Lifeloom", "description": "Your personal agent"},
    "features": {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "bot_user": {"display_name": "Lifeloom", "always_online": True},
    },
    "oauth_config": {
        "scopes": {
            "bot": [
                "app_mentions:read",
                "chat:write",
                "files:read",
                "im:history",
                # To see whether an answer arrived before a crash.
                "channels:history",
                "groups:history",
                "mpim:history",
            ]
        }
    },
    "settings": {
        "event_subscriptions": {"bot_events": ["app_mention", "message.im"]},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "token_rotation_enabled": False,
    },
}


class Slack(ChatApp):
    title = "Slack"
    dialect = SLACK
    card_characters = 3000
    card_updates = "always"

    kind: Literal["slack"]
    bot_token: Credential = Field(title=marked("Bot token (xoxb-…)"))
    app_token: Credential = Field(title=marked("App-level token (xapp-…)"))

    def identify(self, settings: Settings) -> tuple[str, str]:
        if not (self.bot_token.startswith("xoxb-") and self.app_token.startswith("xapp-")):
            raise InvalidError(
                "The bot token starts with xoxb- and the app-level token with xapp-. Copy each "
                "again from the Slack app's settings."
            )
        from lifeloom.features.chat_apps.wire.slack_api import SlackApi

        bot = SlackApi(settings.slack_url, self.bot_token).ask("auth.test")
        return f"{bot['team_id']} {bot['user_id']}", f"@{bot['user']} · {bot['team']}"

    def verify(self, settings: Settings, greeting: str) -> None:
        from lifeloom.features.chat_apps.wire.slack_api import SlackApi

        SlackApi(settings.slack_url, self.app_token).ask("apps.connections.open")

    def connect(self, settings: Settings, listener: Listener) -> AbstractContextManager[Line]:
        from lifeloom.features.chat_apps.wire.slack_socket import connected

        return connected(settings.slack_url, self.bot_token, self.app_token, listener)

    def download(self, settings: Settings, file: File) -> tuple[str, bytes]:
        given, own = urlsplit(file["url"]), urlsplit(settings.slack_url)
        # A shared file can live on any site, and the token is for Slack alone.
        if given.scheme != own.scheme or not f".{given.netloc}".endswith(f".{own.netloc}"):
            raise LifeloomError("That file is not stored in Slack. Attach the file itself.")
        data, headers = chat_app.fetch(file["url"], {"Authorization": f"Bearer {self.bot_token}"})
        if "text/html" in headers.get("content-type", "") and file["type"] != "text/html":
            raise LifeloomError(
                "Slack sent its sign-in page instead of the file. Give the Slack app the scope "
                "files:read, and install it again."
            )
        return file["name"], data
