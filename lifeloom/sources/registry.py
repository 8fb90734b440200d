"""Every kind of source."""

from typing import Any

from lifeloom.sources import caldav, garmin, ics_feed, imap, notes, outlook, phones, wecom_schedules
from lifeloom.sources.connector import Connector

CONNECTORS: dict[str, Connector[Any]] = {
    module.CONNECTOR.kind: module.CONNECTOR
    for module in (imap, outlook, phones, caldav, ics_feed, wecom_schedules, notes, garmin)
}
