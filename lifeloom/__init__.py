"""The product's logic: `features` rest on `services`, which rest on `core`."""

import os

# By default these report usage to their makers. They read the setting when they are loaded or
# started, so it is set before any of our modules, and child processes inherit it.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    TEMPORAL_VERSION_CHECK_DISABLED="1",
)
