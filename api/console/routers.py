"""Every router of the console."""

from api.console import signin

ROUTERS = [
    signin.router,
]
