"""Every kind of chat app."""

from lifeloom.features.chat_apps.wire.chat_app import ChatApp
from lifeloom.features.chat_apps.wire.slack import Slack
from lifeloom.features.chat_apps.wire.wecom_app import SelfBuiltApp
from lifeloom.features.chat_apps.wire.wecom_bot import SmartBot
from lifeloom.features.chat_apps.wire.wecom_robot import GroupRobot

AnyApp = Slack | SmartBot | SelfBuiltApp | GroupRobot

KINDS: dict[str, type[ChatApp]] = {
    "slack": Slack,
    "wecom_bot": SmartBot,
    "wecom_app": SelfBuiltApp,
    "wecom_robot": GroupRobot,
}
