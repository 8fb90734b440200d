"""A real SMTP server on loopback that keeps what it receives."""

import email
import email.policy

from aiosmtpd.controller import Controller

from tests.harness.servers import free_port


class Mailbox:
    """`on_mail` runs after a mail is kept and before it is acknowledged."""

    def __init__(self, **options):
        self.mails = []
        self.on_mail = lambda server: None
        self._controller = Controller(self, hostname="127.0.0.1", port=free_port(), **options)

    @property
    def settings(self):
        url = f"smtp://127.0.0.1:{self._controller.port}"
        return {"smtp_url": url, "smtp_from": "me@example.com"}

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.on_mail(server)
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()
