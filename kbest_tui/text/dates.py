"""Finds the dates and times in a text, in their ordinary spellings. One with two readings gives both."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache

from kbest_tui.text.characters import regular, skeleton
from kbest_tui.text.matching import Span

_MONTHS = "january february march april may june july august september october november december"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii"
_LANGUAGES = (
    "af ar bg bn bs ca cs cy da de el es et eu fi fr ga gl he hi hr hu id is it lt lv mk ms nb nl pl pt ro ru"
    " sk sl sq sr sv sw ta th tl tr uk ur"
)
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
"""The year before the first of each era that Japanese and Taiwanese documents count from."""
_BUDDHIST_ERA = 543
_ISO = re.compile(
    r"(?P<day>\d{4}-\d\d(?:-\d\d)?)?"
    r"(?:(?(day)[T ])(?P<time>\d\d:\d\d)(?P<second>:\d\d)?(?:\.0+)?(?P<zone>Z|[-+]\d\d:\d\d)?)?"
)

_ORDINAL = r"(?: ?(?:st|nd|rd|th|ˢᵗ|ⁿᵈ|ʳᵈ|ᵗʰ)|er|e|[º°o]|\.º?|-?го)?"
_TO = r"\s?(?:[-–—]|to|through|until|and|bis(?: zum)?|au|al|a|tot)\s?"
_DAYS = rf"(?:(?P<from>\d\d?){_ORDINAL}{_TO})?(?P<day>\d\d?)(?!\d){_ORDINAL}"
_LETTER = "[A-Za-zÀ-ÖØ-öø-\u0e7f\u1e00-\u1fff]"
"""Letters and accents of the scripts that name their months. Chinese, Japanese and Korean number them."""
_NAME = rf"(?P<month>{_LETTER}++)\.?"
_LAST_NAME = rf"(?P<last_month>{_LETTER}++)"
_GAP = r"""(?:[,./"-]|\s++){0,4}"""
_YEAR = r"(?P<year>\d{4}|'?\d\d)(?![:.,]?\d)"
_SHAPES = (
    r"(?P<year>\d{4}) ?[-–/.年년] ?(?P<month>\d\d?) ?[-–/.月월] ?(?P<day>\d\d?)(?!\d)",
    rf"(?P<era>{'|'.join(_ERAS)}) ?(?P<year>\d{{1,3}}) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?)(?!\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    rf"(?P<day>\d\d?) ?(?P<mark>[-–/.]) ?(?P<month>\d\d?) ?(?P=mark) ?{_YEAR}",
    r"(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})",
    rf"{_DAYS}{_GAP}(?:(?:day\s+)?(?:of|de)\s+|d')?{_NAME}{_GAP}(?:(?:of|del?)\s+)?{_YEAR}",
    rf"(?<!{_LETTER}){_NAME}{_GAP}(?:the\s+)?{_DAYS}{_GAP}(?:of\s+)?{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}(?:m\. |gada )?{_NAME}{_GAP}(?P<day>\d\d?)(?!\d|{_ORDINAL},? \d{{4}})",
    # The first date of a span may leave its year to the second: 1 March to 30 June 2026.
    rf"(?P<day>\d\d?){_ORDINAL}\s(?:of |de )?{_NAME}"
    rf"(?={_TO}\d\d?{_ORDINAL}\s(?:of |de )?{_LAST_NAME}\D{{1,6}}(?P<year>\d{{4}}))",
    rf"(?<!{_LETTER}){_NAME}\s(?P<day>\d\d?){_ORDINAL}"
    rf"(?={_TO}{_LAST_NAME}\.?\s\d\d?\D{{1,4}}(?P<year>\d{{4}}))",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?={_TO}\d\d?\.(?P<last_month>\d\d?)\.(?P<year>\d{{4}}))",
    # A second year may leave its day to the first: December 31, 2025 and 2024.
    rf"(?<!{_LETTER}){_NAME}\s(?P<day>\d\d?),\s\d{{4}}(?:,\s\d{{4}})?(?:,?\sand|,)\s(?P<year>\d{{4}})(?!\d)",
)
_MONTH_SHAPES = (
    rf"(?<!{_LETTER}){_NAME}{_GAP}(?:(?:of|del?)\s+)?(?P<year>\d{{4}})(?!\d)",
    r"(?<![-/.])(?P<month>\d\d?)[-/.](?P<year>\d{4})(?!\d)",
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?)(?!\d)",
)
_MORNING = r"a\.?[ ]?m\b|in[ ]the[ ]morning|du[ ]matin|de[ ]la[ ]mañana|da[ ]manhã|утра"
_AFTERNOON = (
    r"p\.?[ ]?m\b|in[ ]the[ ](?:afternoon|evening)|du[ ]soir|de[ ]l'après-midi|de[ ]la[ ](?:tarde|noche)"
    r"|da[ ](?:tarde|noite)|(?:uhr[ ])?(?:nachmittags|abends)|вечера"
)
_TIME = rf"""(?ix)
    (?:(?:(?P<am_first>上午|早上|凌晨|午前|오전)|(?P<pm_first>下午|晚上|午後|오후))[ ]?)?
    (?<![\d:])(?<!\d\.)(?P<hour>\d\d?)
    (?: (?:[:.h]|[時时点시][ ]?(?=\d\d[分분]))(?P<minute>\d\d)(?:(?P<second>:\d\d)|(?!\.?\d))
      | (?=[ ]?(?:{_MORNING}|{_AFTERNOON}|uhr\b)|[時时点시](?![ ]?[\d半반間间간]))
    )
    (?:[ ]?(?:(?P<am>{_MORNING})|(?P<pm>{_AFTERNOON})))?
    (?=(?P<until_pm>(?-x:{_TO})\d\d?(?:[:.]\d\d)?[ ]?(?:{_AFTERNOON}))|)
    (?=[ ]?(?:UTC|GMT)??(?P<zone>[-+]\d\d:?\d\d|(?:Z|UTC|GMT)\b(?![-+]\d))|)   # It may be a span's end.
"""


def iso_parts(value: str) -> tuple[str, str] | None:
    """The date or month of an ISO value and its time of day, as `times_in` spells it. Either may be empty."""
    found = _ISO.fullmatch(value.strip())
    if not found or not found[0]:
        return None
    day = found["day"] or ""
    time = f"{found['time']}{found['second'] or ':00'}" if found["time"] else ""
    if not time or (day and time == "00:00:00"):  # Midnight is how a program writes no time.
        return day, ""
    return day, time + _offset(found["zone"])


def dates_in(text: str) -> Iterator[tuple[str, Span]]:
    """Each date in ISO form, with its place."""
    return ((day.isoformat(), span) for day, span in _matches(_SHAPES, text))


def months_in(text: str) -> Iterator[tuple[str, Span]]:
    """Each month of a year in ISO form, with its place."""
    return ((day.isoformat()[:7], span) for day, span in _matches(_MONTH_SHAPES, text))


def times_in(text: str) -> Iterator[tuple[str, Span]]:
    """Each time of day as HH:MM:SS, with its place. One with a zone is given with its offset too."""
    for found in re.finditer(_TIME, regular(text)):
        for hour in _hours(found):
            time = f"{hour:02}:{found['minute'] or '00'}{found['second'] or ':00'}"
            yield time, found.span()
            if found["zone"]:
                yield time + _offset(found["zone"]), found.span()


def _hours(time: re.Match[str]) -> tuple[int, ...]:
    """The hours of the day that a time may mean. The first of "9:30-11:30 PM" may be in either half."""
    hour = int(time["hour"])
    if hour > 12:  # The "am" of "14:30 am Montag" is German.
        return (hour,)
    if time["pm"] or time["pm_first"]:
        return (hour % 12 + 12,)
    if time["am"] or time["am_first"]:
        return (hour % 12,)
    return (hour, hour % 12 + 12) if time["until_pm"] else (hour,)


def _offset(zone: str | None) -> str:
    """A zone as +HHMM, or nothing if there is none."""
    if not zone:
        return ""
    return "+0000" if zone.isalpha() else zone.replace(":", "")


def _matches(shapes: tuple[str, ...], text: str) -> Iterator[tuple[date, Span]]:
    text = regular(text)
    for shape in shapes:
        # Inside a lookahead, so that a match that is no date hides no date that overlaps it.
        for found in re.finditer(rf"(?i)(?<!\d)(?=(?P<all>{shape}))", text):
            for day in _readings(found.groupdict(default="")):
                yield day, found.span("all")


def _readings(parts: dict[str, str]) -> list[date]:
    """The dates that the named groups of a shape may mean."""
    years, months, day = _years(parts), _months(parts["month"]), int(parts.get("day", "1"))
    if last_month := parts.get("last_month"):
        # A span that ends earlier in the year than it starts began the year before.
        if not (ends := _months(last_month)):
            return []
        if months and min(ends) < min(months):
            years = [year - 1 for year in years]
    first = int(parts.get("from") or day)
    day_first = _valid(years, months, [day, first] if first < day else [day])
    # 03/04/2026 is March or April, but nobody writes the month first with full stops if both would do.
    if not parts.get("mark") or (parts["mark"] == "." and day_first):
        return day_first
    return day_first + _valid(years, [day], months)


def _years(parts: dict[str, str]) -> list[int]:
    digits = parts["year"].lstrip("'")
    year = int(digits)
    if era := parts.get("era"):
        return [_ERAS[era] + year]
    if len(digits) < 4:
        return [2000 + year, 1900 + year]
    return [year, year - _BUDDHIST_ERA] if year in range(2450, 2650) else [year]


def _months(written: str) -> list[int]:
    return [int(written)] if written.isdecimal() else sorted(_months_named(skeleton(written)))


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
                    names.setdefault(skeleton(name), set()).add(number)
    # Hebrew joins "in" to the month, and Finnish declines it.
    return {
        f"{a}{name}{b}": found for name, found in names.items() for a, b in [("ב", ""), ("", "ta")]
    } | names
