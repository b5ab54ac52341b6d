"""Reads a time as a person writes it, into a cron line or one moment."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone

from cronsim import CronSim, CronSimError

from phone_agent.config.files import device_data
from phone_agent.core.errors import BadInput
from phone_agent.language import tr

LONGEST = 200  # characters
_CLOCK = re.compile(
    r"(?<![\d:])(\d{1,2})(?::(\d\d)(?::(\d\d))?|\s*[点时]\s*(?:(半)|(\d{1,2})\s*分?|整)?"
    r"|(?=\s*[ap]\.?m))(?![\d:])"
)
_DATE = re.compile(r"(\d{4})[-/年](\d{1,2})[-/月](\d{1,2})[日号t]?")
_CRON = re.compile(r"[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(\s+[\w*/,#-]+){3}", re.ASCII)
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_NUMERAL = re.compile(
    r"(?<![周期])[零一二两三四五六七八九十]+(?=[点时分]|个?小时)"
)  # not 周一's day
_RANGE = re.compile(r"(\w+?)\s*(?:-|–|~|\bto\b|到|至)\s*(周.|星期.|[a-z]+)")


def read_time(written: str, now: datetime) -> str | datetime:
    """A cron line for a time that repeats, or the moment of one that does not, in `now`'s zone.

    Every word must be understood. One that is not could be what the writer meant most.
    """
    if len(written) > LONGEST:
        raise BadInput(tr("A time is at most {most} characters long.", most=LONGEST))
    text = unicodedata.normalize("NFKC", written).strip().lower()
    try:
        if _CRON.fullmatch(text):
            next(CronSim(text, now))
            return " ".join(text.split())
        text = _NUMERAL.sub(_in_figures, text)
        return _interval(text) or _by_the_clock(text, now)
    except (ValueError, KeyError, OverflowError, CronSimError, StopIteration):
        raise BadInput(
            tr(
                "Cannot read the time {written!r}. Write it like 08:00, weekdays 8:30am, "
                "mon,thu 21:00, every 30 minutes, 2027-01-31 09:00, or as five cron fields.",
                written=written,
            )
        ) from None


def _in_figures(numeral: re.Match[str]) -> str:
    """二十一 as 21."""
    tens, ten, ones = numeral[0].rpartition("十")
    return str(10 * _DIGITS[tens or "一"] * len(ten) + _DIGITS[ones.lstrip("零") or "零"])


def _interval(text: str) -> str | None:
    """An interval must divide the hour or the day, or cron would leave a short one at the end."""
    match = re.fullmatch(r"(?:every|每隔?|(?=hourly))\s*(\d{1,4})?\s*(\D+)", text)
    unit = match and _words("units").get(match[2])
    if not match or not unit:
        return None
    minutes = int(match[1] or 1) * (60 if unit == "hour" else 1)
    if minutes and 60 % minutes == 0:
        return f"*/{minutes} * * * *" if minutes < 60 else "0 * * * *"
    if minutes and minutes % 60 == 0 and 24 * 60 % minutes == 0:
        return f"0 */{minutes // 60} * * *"
    raise BadInput(
        tr(
            "{text!r} does not fit evenly into an hour or a day. Take such an interval, "
            "or write cron.",
            text=text,
        )
    )


def _by_the_clock(text: str, now: datetime) -> str | datetime:
    dates = [date(*map(int, found)) for found in _DATE.findall(text)]
    text = _DATE.sub(" ", text)
    (clock,) = _CLOCK.finditer(text)
    text = _RANGE.sub(_days_between, _CLOCK.sub(" ", text))

    meant: dict[str, list[str]] = {"days": [], "dates": [], "parts": []}
    kinds = {word: kind for kind in meant for word in _words(kind)}
    known = _any_of([*kinds, *device_data("times")["filler"]])
    if known.sub("", text).strip(" ,、"):
        raise ValueError
    for word in filter(kinds.__contains__, known.findall(text)):
        meant[kinds[word]].append(_words(kinds[word])[word])

    hour, minute, second, half, minutes = clock.groups()
    minute = 30 if half else int(minute or minutes or 0)
    at = time(_hour(int(hour), meant["parts"]), minute, int(second or 0))
    dates += [now.date() + timedelta(int(ahead)) for ahead in meant["dates"]]
    if len(dates) == 1 and not meant["days"]:
        once = datetime.combine(dates[0], at, now.tzinfo)
        once.astimezone(timezone.utc)  # it overflows at the calendar's ends
        return once
    if dates or at.second or ("*" in meant["days"] and len(meant["days"]) > 1):
        raise ValueError
    return f"{at.minute} {at.hour} * * {','.join(dict.fromkeys(meant['days'])) or '*'}"


def _hour(hour: int, parts: list[str]) -> int:
    """The hour on the 24-hour clock. 晚上12点 fits none, and rightly: it may be of either day."""
    if not parts:
        return hour
    (part,) = parts
    first, last = map(int, part.split("-"))
    readings = {hour} if hour > 12 else {hour % 12, hour % 12 + 12}
    (meant,) = (reading for reading in readings if first <= reading <= last)
    return meant


def _days_between(match: re.Match[str]) -> str:
    """`mon-wed` as `mon tue wed`."""
    days = _words("days")
    first, last = (int(days.get(word.removeprefix("每"), "")) for word in match.groups())
    names = device_data("times")["days"]
    return " ".join(names[str((first + n) % 7)][0] for n in range((last - first) % 7 + 1))


def _words(kind: str) -> dict[str, str]:
    """What each word of this kind stands for."""
    return {word: key for key, words in device_data("times")[kind].items() for word in words}


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    whole = (rf"(?<![a-z]){re.escape(w)}(?![a-z])" if w.isascii() else w for w in longest_first)
    return re.compile("|".join(whole))
