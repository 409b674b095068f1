"""Reads numbers as documents write them. A spelling with two readings gives both."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from math import gcd
from typing import NamedTuple

_CURRENCY_NAMES = (
    r"USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED"
    r"|SAR|ILS|THB|IDR|NGN|PHP|TWD|MYR|VND|KES|EGP|PKR|ARS|CLP|COP|RON|UAH|R[spM]\.?|Fr\.|kr\.?|zł|Kč|K[Ss]h"
    r"|S/\.?|R(?=\d{1,3}(?:[ ]\d{3})+[.,]\d\d)|[A-Z](?=\d{1,3}(?:,\d{3})+(?!\d)|\d{3,}\.\d\d(?!\.?\d))"
)
"""A single letter, such as R for the rand, counts only before a number that is written as money is."""
CURRENCY = rf"(?:(?:[A-Z]{{1,2}})?[$£€¥¢฿₠-₿￥￡]|(?<![A-Za-z])(?:{_CURRENCY_NAMES})(?![A-Za-z]))"
VULGAR_FRACTIONS = "¼-¾⅐-⅞"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_POWER = rf"(?:(?:\^|\*\*)[-+−]?\d{{1,3}}|[⁻⁺]?[{SUPERSCRIPTS}]{{1,3}})"
_TIMES_TEN = rf"[ ]?[x×*·][ ]?10{_POWER}"
_EASTERN_SIGNS = {2: "百백", 3: "千천", 4: "万萬만", 8: "億亿억", 12: "兆조"}
_EASTERN = {sign: power for power, signs in _EASTERN_SIGNS.items() for sign in signs}
_EASTERN_SCALE = f"[{''.join(_EASTERN)}]{{1,2}}"
_COMMA_GROUPS = r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+"
_POINT_GROUPS = r"[1-9]\d{0,2}(?:\.\d{3})+"
_ONE_OR_SEVERAL = r"(?:0[.,]\d{3}(?:[ ]\d{3})*[ ]\d{1,3}|[1-9]\d{0,2}(?:,[ ]\d{3})+\.\d\d)"
"""0.000 125 and 1, 234.56 may be one number with a space in it, or numbers side by side."""

NUMERAL = rf"""(?x:
    (?<![\d/])(?:\d{{1,4}}[ -])?\d\d?/(?:[2348]|16)(?![/.,]?\d)       # 1/2 and 1 1/2, but not a date
  | (?:\d{{1,4}}[ ]?)?[{VULGAR_FRACTIONS}]
  | 10{_POWER}
  | (?:\d[\d,]{{0,5}}{_EASTERN_SCALE}(?:[ ](?=[\d,]{{1,6}}(?:{_EASTERN_SCALE}|[원円元])))?){{1,4}}
    \d[\d,]{{0,5}}(?<!,)(?:{_EASTERN_SCALE})?
  | (?<!·)\d+(?:·(?!10{_POWER})\d+|€\d\d)(?![.,·]?\d)                 # 0·5 and 12€50
  | (?<!\d[-/:.,]){_ONE_OR_SEVERAL}(?![.,]?\d)
  | (?<!\d[-/:.,])[1-9]\d{{0,2}}(?:[ '`]\d{{3}})+(?:[.,]\d+)?(?!\d)
  | (?: (?<!\d,)(?:{_COMMA_GROUPS}(?:\.\d+)?|(?:{_POINT_GROUPS}|\d+),\d+)(?![.,]?\d)  # not 1,2,3
      | (?<![^\s\-−–]),\d\d(?![.,]?\d)
      | (?:(?<![\w.)\]])\.)?\d+(?:\.\d+)*
    )
    (?:[eE][-+−]?\d{{1,3}}(?![A-Za-z\d]) | {_TIMES_TEN}(?!\d|[ ]?/))?
)"""
"""A pattern for a number without its sign, in text that `characters.regular` has been over."""

_SCALE_WORDS = {
    (-3,): "‰",
    (-2,): "% percent pct prozent procent",
    (2,): "hundred hundreds",
    (3,): "k thousand thousands tsd tausend mille mila tys tis тыс тысяч тысячи тысяча duizend tusen tusind"
    " milliers milhares migliaia тысячах ribu tkr teur keur ألف हज़ार हजार",
    (3, 6): "mil",
    (5,): "lakh lakhs lac lacs लाख",
    (6,): "m mm mn mln mio mill million millions millionen millón millones milione milioni milhão milhões"
    " miljoen miljon miljoner millioner miljoonaa milion miliony milionów milionů milyon millió juta triệu"
    " mi mkr msek meur млн миллион миллиона миллионов مليون מיליון",
    (7,): "cr crore crores करोड़",
    (9,): "b bi bn bln md mds mrd mld mdkr milliard milliards milliarde milliarden miliardo miliardi miljard"
    " mia miljarder bilhão bilhões milyar miliar tỷ млрд миллиард миллиарда миллиардов مليار",
    (9, 12): "billion billions",
    (12,): "t tn trn trillion trillions bio billionen billón billones biljoen triliun трлн",
}
_SCALES = {word: powers for powers, words in _SCALE_WORDS.items() for word in words.split()}
_SCALE_PHRASES = {
    "per cent": (-2,),
    "hundred thousand": (5,),
    "hundred million": (8,),
    "mil millones": (9,),
    "thousand million": (9,),
    "thousand crore": (10,),
    "lakh crore": (12,),
}
_SCALES |= _SCALE_PHRASES
_ALSO_UNITS = ("m", "mm", "mi", "b", "t")
_REST_OF_RANGE = rf" ?(?:[-–]|to|and|bis|à|a) ?(?:{CURRENCY} ?)?\d(?:[\d.,]{{0,8}}\d)?"
_SCALE = re.compile(
    rf"(?P<power>{_TIMES_TEN})|(?:{_REST_OF_RANGE}|\))?(?:-|\s{{0,2}})(?:(?P<eastern>{_EASTERN_SCALE})"
    rf"|(?P<word>[%‰]|(?i:{'|'.join(_SCALE_PHRASES)})|[A-Za-zÀ-ÖØ-öø-\u0963\u1e00-\u1eff]+))"
)
_STATED_SCALE = (
    r"(?i)\b(?:in|en|em|w|в|i) (?:[$£€] ?|(?-i:[A-Z]{3}) )?(?P<word>[^\W\d_]{3,})|\ben miles\b"
    rf"|(?:単位|单位|單位|단위)\D{{0,6}}?(?P<eastern>{_EASTERN_SCALE})"
    r"|[$£€'’(]000s?\b|\b(?P<prefix>[tkm])(?:eur|chf|usd|sek|nok|dkk|€)(?![a-z])|[$£€](?P<letter>m|bn)\b"
)
_FROM_SUPERSCRIPT = str.maketrans(f"{SUPERSCRIPTS}⁻⁺−", "0123456789-+-")


class Numeral(NamedTuple):
    """What the digits of a number may mean."""

    values: tuple[Decimal, ...]
    """The likeliest first. There is none for a code, such as 007 or 1.2.3."""
    computed: bool = False
    """Its values do not keep its digits, so their trailing zeros mean nothing."""


class Scale(NamedTuple):
    """A word or sign after a number that may multiply it."""

    powers: tuple[int, ...]
    end: int


def read_numeral(digits: str) -> Numeral:
    """Reads a match of `NUMERAL`."""
    if digits.isdecimal():
        is_code = digits[0] == "0" and len(digits) > 2  # More zeros in front than a date or a time has.
        return Numeral(() if is_code else (Decimal(digits),))
    if found := re.fullmatch(rf"(\d*?)[ -]?(?:(\d+)/(\d+)|([{VULGAR_FRACTIONS}]))", digits):
        whole, above, below, vulgar = found.groups()
        if vulgar:
            above, below = unicodedata.normalize("NFKD", vulgar).split("⁄")
        return Numeral(quotients(int(whole or 0) * int(below) + int(above), int(below)), computed=True)
    if re.fullmatch(_ONE_OR_SEVERAL, digits):
        readings = [digits.replace(" ", ""), *re.split(",? ", digits)]
        return Numeral(tuple(value for one in readings for value in _decimals(one)), computed=True)
    if re.fullmatch(r"\d+[·€]\d+", digits):
        return Numeral((Decimal(re.sub("[·€]", ".", digits)),), computed=True)
    if not _EASTERN.keys().isdisjoint(digits):
        parts = re.findall(r"(\d+)(\D*)", re.sub("[, ]", "", digits))
        terms = (Decimal(count).scaleb(_eastern_power(scale)) for count, scale in parts)
        return Numeral((sum(terms, Decimal()),), computed=True)
    if found := re.fullmatch(rf"(?:(.+?)[ ]?[x×*·][ ]?)?10({_POWER})|(.+)[eE](.+)", digits):
        mantissas = read_numeral(found[1] or found[3] or "1").values
        return Numeral(tuple(m.scaleb(_exponent(found[2] or found[4])) for m in mantissas), computed=True)
    values = tuple(dict.fromkeys(_decimals(digits)))
    return Numeral(values, computed=len(values) > 1)


def _decimals(digits: str) -> Iterator[Decimal]:
    """The value with a decimal point, then with a decimal comma, where each is possible."""
    if re.search("[ '`]", digits):
        yield Decimal(re.sub("[ '`]", "", digits).replace(",", "."))
        return
    if re.fullmatch(rf"(?:{_COMMA_GROUPS}|\d*)(?:\.\d+)?", digits):
        yield Decimal(digits.replace(",", ""))
    if re.fullmatch(rf"(?:{_POINT_GROUPS}|\d*)(?:,\d+)?", digits):
        yield Decimal(digits.replace(".", "").replace(",", "."))


def _exponent(power: str) -> int:
    return int(power.lstrip("^*").translate(_FROM_SUPERSCRIPT))


def _eastern_power(scale: str) -> int:
    return sum(_EASTERN[character] for character in scale)


def quotients(above: int, below: int) -> tuple[Decimal, ...]:
    """A fraction's value: exact if it can be, and otherwise rounded to two places or more."""
    value = Decimal(above) / below
    if 10**20 % (below // gcd(above, below)) == 0:
        return (value,)
    return Decimal(repr(above / below)), *(round(value, places) for places in range(2, 11))


def scale_at(text: str, at: int, *, money: bool) -> Scale | None:
    """The scale that follows the number which ends at `at`, or the range that it starts.

    `money` says that a currency came before the number.
    """
    found = _SCALE.match(text, at)
    if not found:
        return None
    if found["power"]:
        return Scale((_exponent(found["power"].partition("10")[2]),), found.end())
    if found["eastern"]:
        return Scale((_eastern_power(found["eastern"]),), found.end())
    word = found["word"]
    before_currency = re.compile(rf" ?{CURRENCY}").match(text, found.end())
    if word == "T" and before_currency:  # 450 T€
        return Scale((3,), found.end())
    # 5 mm is a length, but $5 mm, 5m and 5 M€ may be millions.
    if word.lower() in _ALSO_UNITS and not (money or before_currency or found[0] in ("m", "M", "B")):
        return None
    powers = _SCALES.get(word.lower())
    return Scale(powers, found.end()) if powers else None


def stated_powers(text: str) -> set[int]:
    """The scales that a text states for whole tables, as "in thousands" does, as powers of ten."""
    powers: set[int] = set()
    for found in re.finditer(_STATED_SCALE, text):
        if found["eastern"]:
            powers.add(_eastern_power(found["eastern"]))
        else:
            word = (found["word"] or found["letter"] or found["prefix"] or "k").lower()
            powers.update(_SCALES.get("k" if word == "t" else word, ()))  # The T of TEUR is a thousand.
    return powers


def splits(digits: str) -> list[tuple[str, ...]]:
    """The ways in which one numeral may be several: the cells of a row, or the 3 and 4 of "3/4 patients"."""
    for separator in " ,/·€":
        if separator in digits:
            parts = digits.split(separator)
            if len(parts) > 6:
                return []
            halves = [(separator.join(parts[:n]), separator.join(parts[n:])) for n in range(1, len(parts))]
            ways = dict.fromkeys([tuple(parts), *halves])
            return [way for way in ways if all(re.fullmatch(NUMERAL, part) for part in way)]
    return []


def same_digits(one: Decimal, other: Decimal) -> bool:
    """Whether two equal numbers are written alike, but for a closing .0 or .00. 3.10 is not 3.1."""
    places = {number.as_tuple().exponent for number in (one, other)}
    return len(places) == 1 or (one == one.to_integral_value() and places <= {0, -1, -2})
