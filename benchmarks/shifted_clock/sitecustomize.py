"""With this folder on PYTHONPATH, each process's clock is CLOCK_SHIFT seconds ahead."""

import os
from datetime import UTC, datetime, timedelta

from lifeloom.core import clock

_SHIFT = timedelta(seconds=float(os.environ["CLOCK_SHIFT"]))
clock.now = lambda: datetime.now(UTC) + _SHIFT
