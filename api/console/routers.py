"""Every router of the console: a module of this package has pages if it has a `router`.

Pages only read. To change something, an element names an API call in `data-api` (see
static/actions.js), so the console and the API share one set of rules.
"""

from importlib import import_module
from pkgutil import iter_modules

from api import console

_MODULES = [import_module(f"api.console.{each.name}") for each in iter_modules(console.__path__)]
ROUTERS = [module.router for module in _MODULES if hasattr(module, "router")]
