"""The fourteen kinds of Garmin data, and the calls that fetch them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from lifeloom.features.health.garmin.parsing import day_in
from lifeloom.features.health.garmin.raw_replies import ACTIVITIES

RANGE_DAYS = 28  # the most that Garmin's daily statistics give at once


@dataclass(frozen=True)
class Feed:
    name: str  # of its replies and its place in the cursor
    method: str  # of the library's client
    is_range: bool = True
    rows: str | None = None  # the key of the list of days, unless the reply is that list
    max_history: int | None = None  # in days

    @property
    def reread_days(self) -> int:
        """A watch may upload late, and a longer range costs no more."""
        return RANGE_DAYS if self.is_range else 3

    def fetch(self, garmin: Any, start: date, end: date) -> dict[date, Any]:
        """The reply, cut into days."""
        from garminconnect import GarminConnectNotFoundError

        span = (start, end) if self.is_range else (start,)
        try:
            reply = getattr(garmin, self.method)(*map(str, span))
        except GarminConnectNotFoundError:  # the watch does not measure this
            return {}
        if not self.is_range:
            return {start: reply} if reply else {}
        days = defaultdict[date, list[Any]](list)
        for row in (reply.get(self.rows) if self.rows and reply else reply) or []:
            if day := day_in(row):
                days[day].append(row)
        return {day: rows if self.name == ACTIVITIES else rows[-1] for day, rows in days.items()}


SUMMARIES = [
    Feed("steps", "get_daily_steps"),  # first: it tells on which days the watch was worn
    Feed("sleep", "get_sleep_daily"),
    Feed("resting_heart_rate", "get_rhr_daily"),
    Feed("hrv", "get_hrv_data_range", rows="hrvSummaries"),
    Feed("stress", "get_daily_stress_stats"),
    Feed("body_battery", "get_daily_body_battery_stats"),
    Feed("respiration", "get_daily_respiration_stats"),
    Feed("hydration", "get_daily_hydration_stats"),
    Feed("floors", "get_daily_floors_stats"),
    Feed("intensity_minutes", "get_daily_intensity_minutes_stats"),
    Feed("weight", "get_weigh_ins", rows="dailyWeightSummaries"),
    Feed(ACTIVITIES, "get_activities_by_date"),
]
DETAILS = [
    Feed("heart_rate", "get_heart_rates", is_range=False),
    Feed("spo2", "get_spo2_data", is_range=False),
    Feed("sleep_detail", "get_sleep_data", is_range=False, max_history=14),
    Feed("stress_detail", "get_stress_data", is_range=False, max_history=14),
]
