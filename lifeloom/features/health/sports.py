"""One name for a sport, whichever maker recorded it."""

import re

from lifeloom.core.language import Language, marked, translate

_TRANSLATED = {
    marked("running"),
    marked("trail running"),
    marked("treadmill running"),
    marked("walking"),
    marked("hiking"),
    marked("cycling"),
    marked("indoor cycling"),
    marked("mountain biking"),
    marked("swimming"),
    marked("strength training"),
    marked("yoga"),
    marked("rowing"),
    marked("elliptical"),
    marked("badminton"),
    marked("tennis"),
}
_SPELLINGS = {
    "running": "run|(out|in)door_run|(户外|室内)?跑步",
    "walking": "walk|(out|in)door_walk|(户外|室内)?步行",
    "cycling": "outdoor_cycl(e|ing)|road_biking|(户外)?(骑行|单车)",
    "swimming": "(pool|lap|open_water)_swim(ming)?|.*游泳",
    "strength_training": "(traditional|functional)_strength_training|.*力量训练",
    "hiking": "徒步",
    "yoga": "瑜伽",
    "other": r"generic|\d*",
}


def sport_named(name: object) -> str:
    text = str(name or "")[:80].removeprefix("HKWorkoutActivityType")
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    key = re.sub(r"_(v\d|ws)$", "", "_".join(words).lower())
    return next((sport for sport, ways in _SPELLINGS.items() if re.fullmatch(ways, key)), key)


def sport_title(language: Language, sport: str) -> str:
    if (words := sport.replace("_", " ")) == "other":
        return translate(language, marked("Workout"))
    return (translate(language, words) if words in _TRANSLATED else words).capitalize()
