"""A value is written into a sentence, beside rivals that misread it. No misreading may win."""

import random
from datetime import date, timedelta
from decimal import Decimal

from tests.support.ruling import rule_by_source

GROUPINGS = [
    ("", "."),
    (",", "."),
    (".", ","),
    (" ", ","),
    ("\u202f", ","),
    (" ", "."),
    ("'", "."),
    ("", ","),
]
MONEY = ["{}", "${}", "€ {}", "{} €", "EUR {}", "{}USD", "£{}", "{} kg", "{}mg", "CHF {}"]
SCALES = [("", 1)] * 4 + [(" million", 10**6), ("bn", 10**9), ("k", 1000), (" Mio.", 10**6), (" lakh", 10**5)]
MINUSES = ["-{}", "−{}", "–{}", "({})", "minus {}"]
DATES = [
    "%-d %B %Y",
    "%b %-d, %Y",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d.%m.%Y",
    "%Y年%-m月%-d日",
    "%d-%b-%y",
    "%Y-%m-%d",
]
SENTENCES = ["The figure was {} in all.", "Betrag: {}", "Solde {}, payable", "| net | {} |", "合計は{}でした"]


def number(rng):
    """A value, its spelling, and its misreadings."""
    whole, cents = rng.randrange(1, 10 ** rng.randint(1, 8)), rng.choice(["", f"{rng.randrange(1, 100):02}"])
    group, point = rng.choice(GROUPINGS)
    word, scale = rng.choice(SCALES)
    digits = f"{whole:,}".replace(",", group) + (f"{point}{cents}" if cents else "")
    spelling = rng.choice(MONEY[:4] if word else MONEY).format(digits + word)
    value = Decimal(f"{whole}.{cents or 0}") * scale
    if rng.random() < 0.3:
        minus = rng.choice(MINUSES if spelling[-1] not in "g." else MINUSES[:3])
        spelling, value = minus.format(spelling), -value
    pieces = [*f"{whole:,}".split(","), cents or 0]
    return (
        float(value),
        spelling,
        [float(v) for v in (-value, value / 1000, value * 1000, value / scale, *pieces)],
    )


def fraction_or_power(rng):
    above, below = rng.choice([(1, 2), (3, 4), (5, 8), (1, 4)])
    digit, power = rng.randrange(2, 10), rng.randrange(2, 9)
    return rng.choice(
        [
            (above / below, f"{above}/{below}", [above, below]),
            (digit + above / below, f"{digit} {above}/{below}", [digit, above / below]),
            (float(f"{digit}e-{power}"), f"{digit}e-{power}", [digit, power, -power]),
            (digit * 10**power, f"{digit} × 10^{power}", [digit, 10, power]),
            (f"<{digit} ppm", f"< {digit}ppm", [f"{digit} ppm", digit, f">{digit} ppm"]),
        ]
    )


def day(rng):
    value = date(2020, 1, 1) + timedelta(rng.randrange(3000))
    swapped = f"{value.year}-{value.day:02}-{value.month:02}"
    return str(value), value.strftime(rng.choice(DATES)), [swapped, str(value + timedelta(1))]


def test_the_rule_never_picks_a_misreading_and_the_right_value_alone_wins():
    rng, picked = random.Random(10), 0
    for _ in range(1500):
        value, spelling, misreadings = rng.choice([number, number, fraction_or_power, day])(rng)
        sentence, neighbour = rng.choice(SENTENCES).format(spelling), "Deposit 4242.42 paid"
        right = {"fields": {"value": value, "quote": sentence}}
        # A rival may quote only the end of the spelling, or pair a neighbour's value or quote with its own.
        quotes = [sentence, spelling[rng.randrange(len(spelling)) :]]
        pairs = [(wrong, rng.choice(quotes)) for wrong in misreadings if wrong != value]
        pairs += [(4242.42, sentence)]
        wrong, quote = rng.choice(pairs)
        rivals = [{"fields": {"value": wrong, "quote": quote}}] * rng.randint(1, 2)
        source = f"{neighbour}\n{sentence}\n"
        assert rule_by_source({"source": source, "candidates": [right]}).winner, (sentence, value)
        crossed = {"fields": {"value": value, "quote": neighbour}}
        assert not rule_by_source({"source": source, "candidates": [crossed]}).winner
        winner = rule_by_source({"source": source, "candidates": [right, *rivals]}).winner
        assert winner in ("", "c1"), (sentence, wrong)
        picked += bool(winner)
    assert picked > 600
