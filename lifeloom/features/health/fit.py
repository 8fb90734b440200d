"""Reads FIT files: workouts, all-day monitoring and weight scales."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import IO, Any

from lifeloom.core.errors import InvalidError
from lifeloom.features.health.daily_totals import Sample, Tally
from lifeloom.features.health.findings import Findings, number, zone_between

_EPOCH = datetime(1989, 12, 31, tzinfo=UTC).timestamp()
_WANTED = frozenset(
    {"file_id", "session", "activity", "sport", "weight_scale"}
    | {"monitoring_info", "monitoring", "stress_level"}
)
_OF_A_RECORD = ("timestamp", "distance")
_STEPPING = ("walking", "running")
_SUB_SPORTS = {
    ("running", "trail"): "trail_running",
    ("running", "treadmill"): "treadmill_running",
    ("cycling", "indoor_cycling"): "indoor_cycling",
}

type _Message = dict[str, Any]


def is_fit(head: bytes) -> bool:
    return head[8:12] == b".FIT" and 12 <= head[0] <= 32


def _messages(file: IO[bytes]) -> Iterator[tuple[str, _Message]]:
    import fitdecode

    try:
        for frame in fitdecode.FitReader(
            file, check_crc=fitdecode.CrcCheck.RAISE, error_handling=fitdecode.ErrorHandling.IGNORE
        ):
            if frame.frame_type != fitdecode.FIT_FRAME_DATA:
                continue
            if frame.name in _WANTED:
                yield frame.name, {f.name: f.value for f in frame.fields if f.value is not None}
            elif frame.name == "record":
                yield frame.name, {n: frame.get_value(n, fallback=None) for n in _OF_A_RECORD}
    except (fitdecode.FitError, ValueError, TypeError, LookupError, AssertionError):
        raise InvalidError(
            "The FIT file is cut off or damaged. Copy it again from the device or Garmin Connect."
        ) from None


class FitFiles:
    """Several files can tell of one day, so `findings` comes after all have been read."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._found, self._tally = zone, Findings(), Tally()
        self._steps = defaultdict[date, dict[str, float]](dict)

    def read(
        self, file: IO[bytes], is_known: Callable[[str, datetime], bool] = lambda *_: False
    ) -> None:
        """`is_known` is given the file's type and time, and spares decoding the rest."""
        kept = defaultdict[str, list[_Message]](list)
        for name, message in _messages(file):
            created = message.get("time_created") if name == "file_id" else None
            if isinstance(created, datetime) and is_known(str(message.get("type")), created):
                return
            if name == "record":  # only the first and the last
                kept[name][1:] = [message] if message["timestamp"] else kept[name][1:]
            else:
                kept[name].append(message)
        zone = self._zone_in([*kept["activity"], *kept["monitoring_info"]])
        whole = _from_records(kept)
        for session in kept["session"] or [{}]:
            is_alone = len(kept["session"]) < 2
            self._add_session(whole | session if is_alone else session, kept["activity"], zone)
        self._add_monitoring([*kept["monitoring_info"], *kept["monitoring"]], zone)
        for message in kept["weight_scale"]:
            self._sample("weight", message.get("timestamp"), message.get("weight"), zone)
            self._sample("body_fat", message.get("timestamp"), message.get("percent_fat"), zone)
        for message in kept["stress_level"]:
            at = message.get("stress_level_time")
            self._sample("stress", at, message.get("stress_level_value"), zone)

    def findings(self) -> Findings:
        for day, by_activity in self._steps.items():
            # Each count has a time of its own, the same in every file, so that the highest is kept.
            for activity, steps in by_activity.items():
                at = datetime.combine(day, time(_STEPPING.index(activity)), UTC)
                self._tally.add(Sample("steps", at, 0, steps, ""))
        self._found.fill_from(self._tally.findings())
        return self._found

    def _zone_in(self, messages: list[_Message]) -> tzinfo:
        """Where the device was, or else the user's zone."""
        for message in messages:
            with contextlib.suppress(KeyError, TypeError):
                if zone := zone_between(message["timestamp"], message["local_timestamp"]):
                    return zone
        return self._zone

    def _sample(self, metric: str, at: object, value: object, zone: tzinfo) -> None:
        if isinstance(at, datetime) and (amount := number(value)) is not None:
            self._tally.add(Sample(metric, at.astimezone(zone), 0, amount, ""))

    def _add_session(self, session: _Message, activities: list[_Message], zone: tzinfo) -> None:
        start = session.get("start_time")
        if isinstance(start, int) and activities:
            # A watch without GPS counts seconds since it was switched on, and knows local time.
            with contextlib.suppress(KeyError, TypeError, AttributeError):
                ended = activities[0]["local_timestamp"].replace(tzinfo=zone)
                start = ended - timedelta(seconds=activities[0]["timestamp"] - start)
        if not isinstance(start, datetime):
            return
        sport, detail = session.get("sport"), session.get("sub_sport", "generic")
        if sport in ("training", "fitness_equipment") and detail != "generic":
            sport = detail
        elapsed = number(session.get("total_elapsed_time"))
        self._found.add_workout(
            _SUB_SPORTS.get((str(sport), detail), sport),
            start.astimezone(zone),
            number(session.get("total_timer_time")) or elapsed,
            elapsed_seconds=elapsed,
            distance_meters=number(session.get("total_distance")),
            ascent_meters=number(session.get("total_ascent")),
            calories=number(session.get("total_calories")),
            average_heart_rate=number(session.get("avg_heart_rate")),
            max_heart_rate=number(session.get("max_heart_rate")),
        )

    def _add_monitoring(self, messages: list[_Message], zone: tzinfo) -> None:
        """Counts run up through the day for each activity, and close at the next midnight."""
        now = None
        for message in messages:
            if isinstance(message.get("timestamp"), datetime):
                now = message["timestamp"]
            elif now and isinstance(low_bits := message.get("timestamp_16"), int):
                ahead = (low_bits - int(now.timestamp() - _EPOCH)) & 0xFFFF
                now += timedelta(seconds=ahead if ahead < 0xF000 else ahead - 0x10000)
            if now is None:
                continue
            self._sample("heart_rate", now, message.get("heart_rate"), zone)
            steps = number(message.get("steps")) or number(message.get("cycles"), 2)
            if steps and (activity := message.get("activity_type")) in _STEPPING:
                counts = self._steps[(now - timedelta(seconds=1)).astimezone(zone).date()]
                counts[activity] = max(steps, counts.get(activity, 0))


def _from_records(kept: dict[str, list[_Message]]) -> _Message:
    """Some devices write no summary of a workout, or leave its times out."""
    is_workout = any(each.get("type") == "activity" for each in kept["file_id"])
    times = [record["timestamp"] for record in kept["record"]]
    if not is_workout or len(times) < 2 or not all(isinstance(at, datetime) for at in times):
        return {}
    summary = {
        "start_time": times[0],
        "total_elapsed_time": (times[1] - times[0]).total_seconds(),
        "total_distance": kept["record"][1]["distance"],
    }
    return next(iter(kept["sport"]), {}) | summary
