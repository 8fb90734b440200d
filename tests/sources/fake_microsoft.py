"""Microsoft's sign-in by device code."""

from urllib.parse import parse_qsl

from tests.harness.dovecot import PASSWORD
from tests.harness.servers import FakeService


class FakeMicrosoft(FakeService):
    """Each refresh token works once."""

    is_approved, issued = False, 0

    def handle(self, exchange):
        form = dict(parse_qsl(exchange.body.decode()))
        if form.get("client_id") != "app":
            exchange.reply(400, {"error": "unauthorized_client"})
        elif exchange.path == "/common/oauth2/v2.0/devicecode":
            assert "offline_access" in form["scope"].split()
            uri = "https://microsoft.com/devicelogin"
            exchange.reply(200, {"device_code": "long", "user_code": "AB", "verification_uri": uri})
        elif form.get("device_code") == "long" and not self.is_approved:
            exchange.reply(400, {"error": "authorization_pending"})
        elif (form.get("device_code"), self.issued) == ("long", 0) or (
            form.get("refresh_token") == str(self.issued)
        ):
            self.issued += 1
            exchange.reply(200, {"access_token": PASSWORD, "refresh_token": str(self.issued)})
        else:
            exchange.reply(400, {"error": "invalid_grant"})
