"""Garmin Connect as a source."""

from datetime import timedelta
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.features.health import store
from lifeloom.features.health.garmin import client, sync
from lifeloom.features.health.garmin.client import GarminConfig
from lifeloom.services.sources.connector import Connector, Link
from lifeloom.services.sources.managing import sources_of

KIND = "garmin"


def _check(link: Link[GarminConfig]) -> None:
    """For tokens that were made elsewhere, or changed settings."""
    link.config = client.completed(client.resumed(link.app, link.config), link.config)


def _remove(tx: Tx, source_id: UUID, config: GarminConfig, erase: bool) -> None:
    others = (each.config for each in sources_of(tx, KIND) if each.id != source_id)
    held = {sync.account_of(tx, GarminConfig.model_validate(each)) for each in others}
    if erase and (account := sync.account_of(tx, config)) not in held:
        store.erase(tx, account)


CONNECTOR = Connector(
    kind=KIND,
    title=marked("Garmin Connect"),
    about=marked("Sleep, heart, stress, steps, weight and workouts from your watch, every day."),
    config=GarminConfig,
    name=lambda config: f"Garmin ({config.email})",
    check=_check,
    sync=sync.sync,
    every=timedelta(days=1),
    quiet_after=timedelta(days=7),
    remove=_remove,
    page="/health/connect",
)
