"""Every kind of chat app."""

from lifeloom.channels.chat_app import ChatApp
from lifeloom.channels.slack import Slack
from lifeloom.channels.wecom_app import SelfBuiltApp
from lifeloom.channels.wecom_bot import SmartBot
from lifeloom.channels.wecom_robot import GroupRobot

AnyApp = Slack | SmartBot | SelfBuiltApp | GroupRobot

KINDS: dict[str, type[ChatApp]] = {
    "slack": Slack,
    "wecom_bot": SmartBot,
    "wecom_app": SelfBuiltApp,
    "wecom_robot": GroupRobot,
}
