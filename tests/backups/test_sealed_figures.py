"""What the first release stored in clear is sealed by the upgrade, and still reads the same."""

import json
import shutil
import struct
from datetime import date

from fastapi.testclient import TestClient

from api.server import create_api
from lifeloom.core.accounts.credentials import authenticate
from lifeloom.core.database import connect_as_given
from lifeloom.features.backups import export_tables, rotation
from tests.backups.conftest import load_dump
from tests.conftest import Account
from tests.health.store_home import STORED


def stored_date(day):
    return struct.pack("=i", (day - date(2000, 1, 1)).days)


CLEAR = {
    "health_readings": [struct.pack("=d", 71.337)],
    "health_workouts": [struct.pack("=d", 25_000)],
    "health_logs": [struct.pack("=d", 2.75), b"alcohol"],
    "profiles": [stored_date(date(2019, 3, 14))],
    "memories": [stored_date(date(2019, 11, 2)), b"negative"],
}


def found_on_disk(settings):
    url = settings.database_url.get_secret_value().replace("lifeloom@", "postgres@")
    read = "SELECT pg_read_binary_file(pg_relation_filepath(%s))"
    with connect_as_given(url) as connection:
        connection.execute("CHECKPOINT")
        files = {table: connection.execute(read, [table]).fetchone()[0] for table in CLEAR}
    return [value in files[table] for table, values in CLEAR.items() for value in values]


def test_old_figures_are_sealed_mended_rotated_and_exported(machines, tmp_path):
    shutil.unpack_archive(STORED, stored := tmp_path / "stored", filter="data")
    settings = machines.bare(key_file=stored / "key.json")
    load_dump(settings, stored / "database.sql")
    assert all(found_on_disk(settings))
    owner = machines.open(settings)
    assert not any(found_on_disk(settings))
    people = json.loads((stored / "people.json").read_text())
    user_ids = [authenticate(owner.app, person["token"]).user_id for person in people]
    for user_id in user_ids:
        Account(owner.app, user_id).work("describe_health", "pack_health_series")
    with owner.transaction() as tx:
        rotation.start(tx)
    owner.work(rotation.KIND)
    app = machines.open(settings).app  # which has never seen the old key
    api = create_api(app)
    for person, user_id in zip(people, user_ids, strict=True):
        client = TestClient(api, headers={"Authorization": f"Bearer {person['token']}"})
        check_answers(lambda path, client=client: client.get(f"/api/v1{path}").json(), person)
        with app.transaction(user_id) as tx:
            files = {name: b"".join(parts) for name, parts in export_tables.table_files(tx)}
        assert b",weight,71.337," in files["csv/health_readings.csv"]
        assert b'"birth_date":"2019-03-14"' in files["json/profiles.json"]
        assert json.loads(files["json/health_workouts.json"])[0]["distance_meters"] == 25_000


def check_answers(read, person):
    assert read("/health/metrics/weight/trend?start=2022-01-01&end=2026-12-31")["mean"] == 71.337
    day = read("/health/days/2026-12-15")
    names = "heart_rate", "heart_rate_min", "heart_rate_max", "steps"
    assert [round(day["metrics"][name]["value"]) for name in names] == [73, 50, 90, 10_400]
    assert day["curves"]["heart_rate"][::40] == [50, 90, 70]
    [ride] = read("/health/days/2026-12-20")["activities"]
    assert ride["started_at"].startswith("2026-12-20") and ride["sport"] == "cycling"
    assert (ride["distance_meters"], ride["calories"], ride["max_heart_rate"]) == (25_000, 610, 152)
    [drink] = read("/health/logs?kind=alcohol&start=2026-12-19&end=2026-12-19")["items"]
    assert (drink["amount"], drink["occurred_at"]) == (2.75, "2026-12-19T22:30:00-05:00")
    timeline = read(f"/profiles/{person['child']}/timeline")["events"]
    assert [each["date"] for each in timeline] == ["2019-11-02", "2019-03-14"]
    memories = read(f"/memories?profile_id={person['child']}")["items"]
    assert "negative" in [each["emotion"] for each in memories]
