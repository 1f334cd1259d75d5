"""When a unit was translated, as tools record it."""

import re
from datetime import UTC, datetime

_TMX_DATE = re.compile(r"\d{8}T\d{6}Z")
_LOCAL_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4})(.*)")
_ISO_DATE = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)(.*)")
_CLOCK = re.compile(r"[ ,]+(\d\d?)(:\d\d(?::\d\d)?)\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_MONTHS = 12
_NAMED_MONTH = re.compile(r"(?:(\d\d?)[ -])?([a-z]{3})[a-z]*\.?(?: (\d\d?),?)?[ -](\d{4})(.*)", re.IGNORECASE)
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def sortable_trados_date(text: str) -> str:
    """Trados puts the month first, whatever the user's locale."""
    return _sortable_local_date(text, day_first=False)


def sortable_dates(texts: list[str]) -> list[str]:
    """In a column of dates like 01/02/2024, any number above 12 tells for all which is the day."""
    if all(map(_TMX_DATE.fullmatch, filter(None, texts))):
        return texts
    local = [found for text in texts if (found := _LOCAL_DATE.match(text.strip()))]
    day_first, day_second = (any(int(found[part]) > _MONTHS for found in local) for part in (1, 2))
    if day_first == day_second:
        return list(map(_sortable_unambiguous_date, texts))
    return [_sortable_local_date(text, day_first=day_first) for text in texts]


def _sortable_local_date(text: str, *, day_first: bool) -> str:
    found = _LOCAL_DATE.match(text.strip())
    if found is None:
        return _sortable_unambiguous_date(text)
    first, second, year, time = found.groups()
    day, month = (first, second) if day_first else (second, first)
    return _sortable_day(year, month, day, time)


def _sortable_unambiguous_date(text: str) -> str:
    """ISO 8601, `2024/3/5 9:05`, `5 Mar 2024`, `05-Mar-2024` or `March 5, 2024`."""
    if date := sortable_date(text):
        return date
    if found := _ISO_DATE.match(text.strip()):
        return _sortable_day(*found.groups())
    found = _NAMED_MONTH.match(text.strip())
    if found is None or found[2].lower() not in _MONTH_NAMES:
        return ""
    day_before, name, day_after, year, time = found.groups()
    return _sortable_day(
        year, str(_MONTH_NAMES.index(name.lower()) + 1), day_before or day_after or "1", time
    )


def _sortable_day(year: str, month: str, day: str, time: str) -> str:
    date = f"{year}-{month:0>2}-{day:0>2}"
    if clock := _CLOCK.fullmatch(time):
        hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
        time = f" {hour:02}{clock[2]}"
    return sortable_date(date + time) or sortable_date(date)


def sortable_epoch_date(milliseconds: str) -> str:
    """As Phrase counts them, from 1970; it has 0 for never."""
    if not (milliseconds.isdecimal() and 10 < len(milliseconds) < 15):
        return ""
    return f"{datetime.fromtimestamp(int(milliseconds) // 1000, UTC):%Y%m%dT%H%M%SZ}"


def sortable_date(text: str) -> str:
    """An ISO 8601 date or time as 20240131T235959Z. Other text gives nothing: 01/02/2024 could be either day."""
    try:
        moment = datetime.fromisoformat(text.strip().replace("/", "-"))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except ValueError, OverflowError:
        return ""
    # memoQ dates what nobody has touched to the year 1.
    return f"{moment:%Y%m%dT%H%M%SZ}" if moment.year > 1900 else ""
