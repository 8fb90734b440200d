"""What this feature offers."""

from lifeloom.features.chat_apps import (
    after_restore,
    answering,
    attachments,
    bots,
    pushing,
    replies,
)
from lifeloom.services.feature import Feature
from lifeloom.services.hooks import AfterRestore, BeforeClosing, Grants
from lifeloom.services.notify.receivers import Channel

FEATURE = Feature(
    jobs=[answering.ANSWER, attachments.FETCH, replies.RELAY],
    channels=[Channel(pushing.outlets, pushing.mute)],
    hooks=[
        AfterRestore(after_restore.set_aside_unfinished),
        Grants(after_restore.allowed_chats, after_restore.keep_only),
        BeforeClosing(bots.delete_own_bots),
    ],
)
