"""What a User-Agent header says, so that a user can tell their logins apart."""

import re

# The first match counts: each browser also names those that it descends from.
_BROWSERS = {
    "MicroMessenger": "WeChat",
    "Edg": "Edge",
    "OPR/": "Opera",
    "Firefox|FxiOS": "Firefox",
    "Chrom|CriOS": "Chrome",
    "Safari": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Macintosh": "Mac",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}
_PREVIEW = re.compile(r"Slackbot|TelegramBot|Discordbot|facebookexternalhit|^WhatsApp/|UriPreview")


def browser_name(user_agent: str) -> str:
    """Such as `Firefox, Windows`; empty if nothing is recognised."""
    found = (
        next((name for sign, name in table.items() if re.search(sign, user_agent)), None)
        for table in (_BROWSERS, _SYSTEMS)
    )
    return ", ".join(filter(None, found))


def is_link_preview(user_agent: str) -> bool:
    """A chat app fetches a link as it is sent, which must not use up an invitation."""
    return bool(_PREVIEW.search(user_agent))
