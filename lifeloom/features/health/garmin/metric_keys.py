"""The keys under which Garmin's replies and exported files hold each metric."""

from collections.abc import Mapping

type Table = Mapping[str, tuple[float, str]]  # for a metric: its scale, and its keys, best first

_HOURS = 1 / 3600
DAY: Table = {
    "steps": (1, "totalSteps"),
    "distance": (0.001, "totalDistanceMeters totalDistance"),
    "active_calories": (1, "activeKilocalories"),
    "floors": (1, "floorsAscended wellnessFloorsAscended"),
    "moderate_minutes": (1, "moderateIntensityMinutes moderateMinutes moderateValue"),
    "vigorous_minutes": (1, "vigorousIntensityMinutes vigorousMinutes vigorousValue"),
    # In the export, restingHeartRate is a week's mean.
    "resting_heart_rate": (1, "currentDayRestingHeartRate restingHeartRate restingHR"),
    "heart_rate_min": (1, "minHeartRate"),
    "heart_rate_max": (1, "maxHeartRate"),
    "hrv": (1, "lastNightAvg HRV"),
    "stress": (1, "averageStressLevel avgStressLevel overallStressLevel"),
    "stress_max": (1, "maxStressLevel"),
    "body_battery": (1, "bodyBatteryHighestValue highBodyBattery HIGHEST"),
    "body_battery_min": (1, "bodyBatteryLowestValue lowBodyBattery LOWEST"),
    "spo2": (1, "averageSpO2 averageSpo2 averageSpo2Value"),
    "spo2_min": (1, "lowestSpO2 lowestSpo2 lowestSpo2Value"),
    "respiration": (1, "avgWakingRespirationValue avgWakingRespiration"),
    "hydration": (1, "valueInML"),
    "weight": (0.001, "weight"),
    "body_fat": (1, "bodyFat"),
    "sleep": (_HOURS, "sleepTimeSeconds totalSleepTimeInSeconds"),
    "sleep_score": (1, "sleepScore overallScore"),
    "sleep_spo2": (1, "averageSpO2Value avgSleepSpO2 averageSPO2 spO2"),
    "sleep_respiration": (
        1,
        "averageRespirationValue averageRespiration avgSleepRespirationValue avgSleepRespiration",
    ),
    "sleep_stress": (1, "avgSleepStress"),
    "sleep_recharge": (1, "bodyBatteryChange bodyBatteryDuringSleep"),
}
STAGES: Table = {
    "sleep_deep": (_HOURS, "deepSleepSeconds deepTime"),
    "sleep_light": (_HOURS, "lightSleepSeconds lightTime"),
    "sleep_rem": (_HOURS, "remSleepSeconds remTime"),
    "sleep_awake": (_HOURS, "awakeSleepSeconds awakeTime"),
}
