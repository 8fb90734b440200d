"""Apple Health's names, units and times, which its export and Health Auto Export share."""

import re
from datetime import datetime, timedelta, tzinfo

from lifeloom.core.errors import InvalidError
from lifeloom.features.health.findings import number

# For each metric: its type in the export, then its names in Health Auto Export.
QUANTITIES = {
    "steps": ("StepCount", "step_count"),
    "distance": ("DistanceWalkingRunning", "walking_running_distance"),
    "floors": ("FlightsClimbed", "flights_climbed"),
    "intensity_minutes": ("AppleExerciseTime", "apple_exercise_time"),
    "active_calories": ("ActiveEnergyBurned", "active_energy"),
    "heart_rate": ("HeartRate", "heart_rate"),
    "resting_heart_rate": ("RestingHeartRate", "resting_heart_rate"),
    "hrv": ("HeartRateVariabilitySDNN", "heart_rate_variability"),
    "spo2": ("OxygenSaturation", "blood_oxygen_saturation"),
    "respiration": ("RespiratoryRate", "respiratory_rate"),
    "hydration": ("DietaryWater", "dietary_water"),
    "weight": ("BodyMass", "weight_body_mass", "weight_&_body_mass"),
    "body_fat": ("BodyFatPercentage", "body_fat_percentage"),
}
_LENGTH = {"km": 1, "m": 0.001, "cm": 1e-5, "mi": 1.609344, "yd": 0.0009144, "ft": 0.0003048}
_SCALES: dict[str, dict[str, float]] = {  # from each unit to the metric's own
    "distance": _LENGTH,
    "active_calories": {"kcal": 1, "cal": 1, "kj": 1 / 4.184},  # Apple's "Cal" is a kilocalorie
    "weight": {"kg": 1, "g": 0.001, "lb": 0.45359237, "lbs": 0.45359237, "st": 6.35029318},
    "hydration": {
        **{"ml": 1, "cl": 10, "dl": 100, "l": 1000, "fl_oz_us": 29.5735, "fl_oz_imp": 28.4131},
        **{"cup_us": 236.588, "cup_imp": 284.131, "pt_us": 473.176, "pt_imp": 568.261},
    },
    "intensity_minutes": {"min": 1, "s": 1 / 60, "sec": 1 / 60, "hr": 60, "h": 60},
}
SLEEP_STATES = {
    "inbed": "in_bed",
    "awake": "sleep_awake",
    "asleep": "sleep",
    "unspecified": "sleep",
    "core": "sleep_light",
    "deep": "sleep_deep",
    "rem": "sleep_rem",
}
_TWELVE_HOURS = re.compile(
    r"(\d{4}-\d\d-\d\d)\s*(上午|下午)?\s*(\d+)[:.](\d\d)[:.](\d\d)\s*([ap]\.?m\.?)?\s*(\S*)", re.I
)


def converted(metric: str, value: object, unit: object) -> float | None:
    if (amount := number(value)) is None:
        return None
    if metric in ("spo2", "body_fat"):  # a fraction, though its unit says %
        return amount * 100 if amount <= 1 else amount
    if (scales := _SCALES.get(metric)) is None:
        return amount
    if (scale := scales.get(str(unit).lower())) is None:
        raise InvalidError(
            "The unit “$unit” of $metric is unknown. Choose another in the Health app, and export "
            "again.",
            unit=str(unit)[:20],
            metric=metric,
        )
    return amount * scale


def meters(value: object, unit: object) -> float | None:
    return number(converted("distance", value, unit), 1000)


def seconds(value: object, unit: object) -> float | None:
    return number(converted("intensity_minutes", value, unit), 60)


def sleep_state(value: object) -> str | None:
    name = str(value).removeprefix("HKCategoryValueSleepAnalysis").replace(" ", "").lower()
    return SLEEP_STATES.get(name) or SLEEP_STATES.get(name.removeprefix("asleep"))


def parsed_time(text: object, zone: tzinfo) -> datetime:
    """Raises ValueError for anything but a time, which a phone may write with twelve hours."""
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        if not (match := _TWELVE_HOURS.fullmatch(str(text)[:60])):
            raise
        day, before, hour, minute, second, after, offset = match.groups()
        if half := (before or after or "").lower():
            hour = int(hour) % 12 + 12 * half.startswith(("p", "下"))
        moment = datetime.fromisoformat(f"{day} {int(hour):02}:{minute}:{second}{offset}")
    if not 1900 < moment.year < 9000:
        raise ValueError("no such year")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


class ExportClock:
    """An export gives every time the offset that the phone had on the day of exporting.

    If that is one of the user's own offsets, their zone gives the true local time in every season.
    """

    def __init__(self, zone: tzinfo, now: datetime) -> None:
        self._zone = zone
        seasons = (now - timedelta(days=days) for days in range(0, 366, 30))
        self._own = {moment.astimezone(zone).utcoffset() for moment in seasons}

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self._zone) if moment.utcoffset() in self._own else moment
