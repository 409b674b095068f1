"""Finds the dates and times in a text, in their ordinary spellings. One with two readings gives both."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache

from kbest_tui.text.characters import folded, regular

_MONTHS = "january february march april may june july august september october november december"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii"
_LANGUAGES = (
    "af ar bg bn bs ca cs cy da de el es et eu fi fr ga gl he hi hr hu id is it lt lv mk ms nb nl pl pt ro ru"
    " sk sl sq sr sv sw ta th tl tr uk ur"
)
_ISO = re.compile(r"(\d{4}-\d\d(?:-\d\d)?)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.0+)?(Z|\+00:00)?)?")

_ORDINAL = r"(?:st|nd|rd|th|er|e|[º°o]|\.º?|-?го)?"
_TO = r"\s?(?:[-–—]|to|through|until|and|bis(?: zum)?|au|al|a|tot)\s?"
_DAYS = rf"(?:(?P<from>\d\d?){_ORDINAL}{_TO})?(?P<day>\d\d?)(?!\d){_ORDINAL}"
_LETTER = "[A-Za-zÀ-ÖØ-öø-\u0e7f\u1e00-\u1fff]"
"""Letters and accents of the scripts that name their months. Chinese, Japanese and Korean number them."""
_NAME = rf"(?P<month>{_LETTER}++)\.?"
_GAP = r"[\s,./-]{0,4}"
_YEAR = r"(?P<year>\d{4}|'?\d\d)(?![:.,]?\d)"
_SHAPES = (
    r"(?P<year>\d{4}) ?[-–/.年년] ?(?P<month>\d\d?) ?[-–/.月월] ?(?P<day>\d\d?)(?!\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    rf"(?P<day>\d\d?) ?(?P<mark>[-–/.]) ?(?P<month>\d\d?) ?(?P=mark) ?{_YEAR}",
    r"(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})",
    rf"{_DAYS}{_GAP}(?:(?:day\s+)?(?:of|de)\s+|d')?{_NAME}{_GAP}(?:(?:of|del?)\s+)?{_YEAR}",
    rf"(?<!{_LETTER}){_NAME}{_GAP}(?:the\s+)?{_DAYS}{_GAP}(?:of\s+)?{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}(?:m\. |gada )?{_NAME}{_GAP}(?P<day>\d\d?)(?!\d|{_ORDINAL},? \d{{4}})",
    # The first date of a span may leave its year to the second: 1 March to 30 June 2026.
    rf"(?P<day>\d\d?){_ORDINAL}\s(?:of |de )?{_NAME}(?={_TO}\d\d?\D{{3,20}}(?P<year>\d{{4}}))",
    rf"(?<!{_LETTER}){_NAME}\s(?P<day>\d\d?){_ORDINAL}(?={_TO}\D{{3,12}}\d\d?\D{{1,4}}(?P<year>\d{{4}}))",
)
_MONTH_SHAPES = (
    rf"(?<!{_LETTER}){_NAME}{_GAP}(?:(?:of|del?)\s+)?(?P<year>\d{{4}})(?!\d)",
    r"(?<![-/.])(?P<month>\d\d?)[-/.](?P<year>\d{4})(?!\d)",
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?)(?!\d)",
)
_TIME = r"(?i)(?<![\d:])(\d\d?)(?:[:.h](\d\d)(:\d\d)? ?|(?= ?[ap]\.?m\b) ?)(?:([ap])\.?m\b)?"

Span = tuple[int, int]


def iso_parts(value: str) -> tuple[str, str] | None:
    """The date or month of an ISO value and its time of day, which is empty for midnight or none."""
    found = _ISO.fullmatch(value.strip())
    if not found:
        return None
    time = f"{found[2]}{found[3] or ':00'}" if found[2] else ""
    if time in ("", "00:00:00"):
        return found[1], ""
    return None if found[4] else (found[1], time)  # A zone is backed only by its own spelling.


def dates_in(text: str, *, months: bool = False) -> Iterator[tuple[str, Span]]:
    """Each date in ISO form, with its place. With `months`, each month of a year instead."""
    text = regular(text)
    for shape in _MONTH_SHAPES if months else _SHAPES:
        # Inside a lookahead, so that a match that is no date hides no date that overlaps it.
        for found in re.finditer(rf"(?i)(?<!\d)(?=(?P<all>{shape}))", text):
            for day in _readings(found.groupdict()):
                yield day.isoformat()[: 7 if months else 10], found.span("all")


def times_in(text: str) -> Iterator[str]:
    """Each time of day, as HH:MM:SS."""
    for hour, minute, second, half in re.findall(_TIME, regular(text)):
        hours = int(hour) % 12 + (12 if half.lower() == "p" else 0) if half else int(hour)
        yield f"{hours:02}:{minute or '00'}{second or ':00'}"


def _readings(parts: dict[str, str | None]) -> list[date]:
    year, month = (parts["year"] or "").lstrip("'"), parts["month"] or ""
    years = [int(year)] if len(year) == 4 else [2000 + int(year), 1900 + int(year)]
    days = [int(day) for day in (parts.get("day", "1"), parts.get("from")) if day]
    if not month.isdecimal():
        return _valid(years, sorted(_months_named(folded(month))), days)
    day_first = _valid(years, [int(month)], days)
    # 03/04/2026 is March or April, but nobody writes the month first with full stops if both would do.
    if not parts.get("mark") or (parts["mark"] == "." and day_first):
        return day_first
    return day_first + _valid(years, days, [int(month)])


def _valid(years: list[int], months: list[int], days: list[int]) -> list[date]:
    valid = []
    for parts in ((year, month, day) for year in years for month in months for day in days):
        with suppress(ValueError):
            valid.append(date(*parts))
    return valid


def _months_named(name: str) -> set[int]:
    """The months that a word names in any language. English needs no library."""
    for number, (month, roman) in enumerate(zip(_MONTHS.split(), _ROMAN.split(), strict=True), 1):
        if name == roman or (len(name) >= 3 and month.startswith(name)):
            return {number}
    return _foreign_months().get(name, set()) if len(name) >= 3 else set()


@cache
def _foreign_months() -> dict[str, set[int]]:
    from dateparser.languages.loader import default_loader

    names: dict[str, set[int]] = {}
    for locale in default_loader.get_locales(languages=_LANGUAGES.split()):
        for words in (locale.info, *locale.info.get("locale_specific", {}).values()):
            for number, month in enumerate(_MONTHS.split(), 1):
                for name in words.get(month, ()):
                    names.setdefault(folded(name).rstrip("."), set()).add(number)
    # Hebrew joins "in" to the month, and Finnish declines it.
    return {
        f"{a}{name}{b}": found for name, found in names.items() for a, b in [("ב", ""), ("", "ta")]
    } | names
