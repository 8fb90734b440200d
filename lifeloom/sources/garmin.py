"""Garmin Connect as a source."""

from datetime import timedelta
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.health import store
from lifeloom.sources import garmin_client, garmin_sync
from lifeloom.sources.connector import Connector, Link
from lifeloom.sources.garmin_client import GarminConfig

KIND = "garmin"


def _check(link: Link[GarminConfig]) -> None:
    """For tokens that were made elsewhere, or changed settings."""
    link.config = garmin_client.completed(garmin_client.resumed(link.app, link.config), link.config)


def _remove(tx: Tx, source_id: UUID, config: GarminConfig, erase: bool) -> None:
    if erase:
        store.erase(tx, garmin_sync.account_of(tx, config))


CONNECTOR = Connector(
    kind=KIND,
    title=marked("Garmin Connect"),
    about=marked("Sleep, heart, stress, steps, weight and workouts from your watch, every day."),
    config=GarminConfig,
    name=lambda config: f"Garmin ({config.email})",
    check=_check,
    sync=garmin_sync.sync,
    every=timedelta(days=1),
    quiet_after=timedelta(days=7),
    remove=_remove,
    page="/health/connect",
)
