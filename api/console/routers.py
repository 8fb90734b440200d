"""Every router of the console.

Pages only read. To change something, an element names an API call in `data-api` (see
static/actions.js), so the console and the API share one set of rules.
"""

from api.console import chat, feed, inbox, library, memory, reviews, search, settings, signin

ROUTERS = [
    signin.router,
    library.router,
    search.router,
    chat.router,
    memory.router,
    feed.router,
    inbox.router,
    reviews.router,
    settings.router,
]
