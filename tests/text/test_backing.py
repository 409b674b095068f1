"""What a passage backs, and what it does not. Every passage here is model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbest_tui.text.passages import Passages
from tests.support.ruling import backs

READINGS = [
    # The passage, values that it backs, and misreadings that it does not.
    ("Balance: -$500 today.", [-500, "-500", "-$500", "$-500", "$"], [500, "500", "$500"]),
    ("Saldo: EUR -1.234,56", [-1234.56, "-1234.56"], [1234.56, 56, 1.234]),
    ("net −US$2.5bn", [-2.5e9, -2.5], [2.5e9, 2.5]),
    ("Le loyer est de 12 500 euros.", [12500, "12500 euros", "12,500"], [500, 12, "500 euros"]),
    ("Total 1\u202f234\u202f567,89 €", [1234567.89], [567.89, 234]),
    ("Miete CHF 12’500.50", [12500.5, "CHF 12'500.50"], [500.5, 12]),
    ("paid Rs.1,00,000 or ₹2.5 crore", [100000, 25000000], [1, 250000]),
    ("Die Miete beträgt 1.500 Euro.", [1500, 1.5, "1.5", "1500"], [500, 15]),
    ("Dosis: 1,250 mg", [1250, 1.25], [250, 1]),
    ("costs $1,800.", [1800, "1800.", "$1,800.00"], [1.8, 800]),
    ("costs $12.50.", [12.5, "12.5", "12.50"], [12, 50, "€12.50"]),
    ("Python 3.10 or later", ["3.10", "Python 3.10"], ["3.1", "Python 3.1", 3, 10]),
    ("Dx 250.1", ["250.1"], ["250.10"]),
    ("add .5 l, then 2,5 l", [0.5, "0.5 L", 2.5], [5, 2]),
    ("sizes 1,2,3", [1, 2, 3], [1.2, 123]),
    ("Total due: 1, 234.56", [1234.56, 234.56, 1], [56, 234]),
    ("Mass 0.000 125 g", [0.000125, 125], [0.125]),
    ("Take 1/2 tablet.", [0.5, "1/2", "½ tablet", "0.5"], [1, 2]),
    ("1 1/2 cups or 2¾ oz", [1.5, 2.75], [1, 0.5, 2, 0.75]),
    ("holds 1/3 and 2/5 of the shares", [0.33, 0.3333, 0.4], [3, 0.3]),
    ("BP 120/80 mmHg", [120, 80, "120/80 mmHg"], [1.5]),
    ("p = 1e-5 overall", [1e-05, "1e-5", "0.00001"], [1, 5, -5]),
    ("Kd of 1.5 × 10⁻³ M, 10^6 cells", [0.0015, 1000000], [1.5, 10, 3, 6]),
    ("WBC 4.5 x 10^9/L", [4.5, 4.5e9], [9, 10]),
    ("Net income (1,200) and ($3.5 million)", [-1200, 1200, -3500000], [200]),
    ("Saldo 500,00- und 75.00 CR", [-500, 500, -75, 75], [0]),
    ("within thirty (30) days", [30, "30 days"], [3]),
    ("Revenue was $5 million.", [5, 5000000, "$5 million", "million", "$5,000,000"], [5000, "5 billion"]),
    ("Umsatz 3,2 Mrd. Euro, 40k users, 450 T€", [3.2e9, 40000, 450000], [3.2e6, 32, 450e12]),
    ("売上は1億2000万円、利益は▲350万円", [120000000, -3500000], [2000, 1]),
    ("المبلغ ١٢٬٥٠٠ ريال", [12500], [500]),
    ("paid 3 crore 20 lakh, then 1 million 200 thousand 50", [32000000, 1200000, 1200050], [320, 33200050]),
    ("net ﹣500 at ≪5 ppm", [-500, "<5 ppm"], [500, 5]),
    ("low of ⁻5 C", [-5], [50]),
    ("a las 3:30 p. m. o 9:15 de la noche", ["15:30:00", "21:15:00"], ["03:30:00", "09:15:00"]),
    ("at 3:30 in the afternoon", ["15:30:00"], ["03:30:00"]),
    (
        "午後3時30分、下午4:10、오후 5시",
        ["15:30:00", "16:10:00", "17:00:00"],
        ["03:30:00", "04:10:00", "15:00:00"],
    ),
    ("open 2:30-4:30 PM", ["14:30:00", "02:30:00", "16:30:00"], ["04:30:00"]),
    ("um 14:30 am Montag, 8:15 Uhr abends", ["14:30:00", "20:15:00"], ["02:30:00", "08:15:00"]),
    ("rate of 8%", [8, 0.08, "8 %"], [0.8]),
    ("Level <5 ppm.", ["<5 ppm", "< 5", "ppm"], ["5 ppm", 5, ">5 ppm"]),
    ("eGFR ≥ 60, fee >$20", [">=60", ">$20"], [60, ">60", "$20", 20]),
    ("<td>5</td> a -> 7", [5, 7], [-7]),
    ("3-5 days, 10%-20%, $6–$9", [3, 5, 20, 9, "3–5 days"], [-5, -20, -9]),
    ("a 5mm gap, 500mcg, 10IU, 20USD, EUR30", [5, "5 mm", "mm", 500, 10, 20, 30], [5000000, 50]),
    ("Output is 5 MW.", ["5 MW", "5MW", "MW"], ["5 mW", "mW", "5 mw"]),
    ("A plot of 5 m² (output in MW)", ["a plot", "5 m²", "MW"], ["5 m", "mW"]),
    ("2-propanol, 250mg-500mg", ["2-propanol", 250, "500 mg"], ["propanol", -500]),
    ("12 MAIN STREET at 3 PM", ["12 Main Street", "3 pm"], ["2 Main Street"]),
    ("A5, 6a, 007, v1.2.3, 9f3c", ["A5", "007", "v1.2.3"], [5, 6, 7, "7", "v1.2", 1.2, 9]),
    ("INV-10001, a 30-day term", ["INV-10001", 30, "day"], [10001, -10001, "INV"]),
    ("The tumour is non-malignant.", ["non-malignant", "Non‑malignant"], ["malignant", "non"]),
    ("It is non-\nmalignant.", ["non-malignant", "non- malignant"], ["malignant"]),
    ("Fabrikam Inter-\r\nnational Ltd", ["Fabrikam International Ltd", "International"], ["national"]),
    ("Paciﬁc Of\xadfice", ["Pacific Office"], ["fice"]),
    ("agreed to re-sign", ["re-sign"], ["resign", "sign"]),
    ("can't use the pump's max_size de l’eau", ["pump", "eau", "can’t"], ["can", "t", "size"]),
    ("Paris–Lyon—late", ["Paris", "Lyon", "Paris-Lyon"], ["Par"]),
    ("更换水泵5个", ["水泵", 5], ["风扇"]),
    ("Replace the motor", ["the motor"], ["remove the motor", "motor the"]),
    ("12345678901234567890", [12345678901234567890], [12345678901234567891]),
    ("on 03/04/2026", ["2026-03-04", "2026-04-03"], ["2026-03-03"]),
    ("am 03.04.2026", ["2026-04-03"], ["2026-03-04"]),
    ("3–5 March 2026", ["2026-03-03", "2026-03-05", "2026-03"], ["2026-03-04", "2026-05"]),
    ("from 1 March to 30 June 2026", ["2026-03-01", "2026-06-30"], ["2026-03-30"]),
    ("March 31, 2026 at 2:30 pm", ["2026-03-31T14:30:00", "2026-03-31T00:00:00"], ["2026-03-31T02:30:00"]),
    ("Due 31 March 2026 1 April 2027", ["2027-04-01"], ["2026-04-01", "2020-03-31", "2031-03-20"]),
    ("Discount -PHP 200, -Kč 30, 20,00 €-", [-200, -30, -20], [200, 30]),
    ("Discount -Birr 200, -U$S 30, -৳40, -$  50, ./. 60", [-200, 200, -30, -40, -50, -60], [20]),
    ("SPH -2.25/-0.50, range -5--3, 7-9, +/-4", [-2.25, -0.5, -5, -3, 9, 4], [2.25, -9, -4]),
    ("CHF 1`234.50 or 2´345.50, then -,75 €", [1234.5, 2345.5, -0.75], [234.5, 345.5, 75]),
    ("Rs 3 lakh crore, $4 hundred thousand, R$ 1,500", [3e12, 4e5, 1.5], [3e5, 400]),
    ("1 Feb 2026 08:30-09:30", ["2026-02-01T08:30:00", "2026-02-01T09:30:00"], ["2026-02-01T08:09:00"]),
    ("R1 234,50, N25,000, Q150.00, S/.350.00", [1234.5, 25000, 150, 350], [234.5, 0.35]),
    ("HR 0·72, then 2·10³, for 12€50", [0.72, 2000, 12.5], [72, 2.1, 50, 12]),
    ("총액 1억 2천만 원", [120000000], [100000000, 20000000]),
    ("loss of $(4.5) million, (3.2)%, a $7-million loan", [-4500000, -0.032, 7000000], [-4500]),
    ("Revenue of $1.2-1.5 billion, 2 to 3 million units", [1.2e9, 1.5e9, 2e6], [-1.5e9, 2e9]),
    ("Vitamin B12 450, CD4 350, A320 150.00", ["Vitamin B12", 450, "CD4", 350, "A320", 150], [12450, 12]),
    ("K 5.9H, 38.5C, 10U in FY2025, Nº1042", [5.9, 38.5, 10, 2025, 1042], [5, 38]),
    ("Group AB+, rated AA- and BBB-\nStable", ["AB+", "AA-", "BBB-"], ["AB", "AA", "BBB"]),
    ("IBAN DE89 3704 0044 0532 0130 00.", ["DE89370400440532013000"], ["DE893704004405320130"]),
    ("NL91 ABNA 0417 1643 00, ref X-GB 123 4567 89", ["NL91ABNA0417164300"], ["GB123456789"]),
    ("USt DE 123 456 789, Tel. +49 30 1234567", ["DE123456789", "+49301234567"], ["DE123456798"]),
    ("IŞIK LTD", ["Işık Ltd"], ["Isik Ltd"]),
    ("December 1 to January 31, 2026", ["2025-12-01", "2026-01-31"], ["2026-12-01"]),
    ("1 November to 31 January 2026", ["2025-11-01"], ["2026-11-01"]),
    ("01.12.–31.01.2026, 28-3 March 2026", ["2025-12-01", "2026-03-03"], ["2026-12-01", "2026-03-28"]),
    ("December 31, 2025 and 2024", ["2025-12-31", "2024-12-31"], ["2023-12-31"]),
    ("15.03.2026 at 2:30 PM", ["14:30", "14:30:00"], ["02:30:00", "2026-03-15T15:03:00", "14:30:00Z"]),
    ("15/03/2026 14:30 UTC", ["2026-03-15T14:30:00Z"], ["2026-03-15T14:30:00+01:00"]),
    ("15/03/2026 14:30 GMT+01:00", ["2026-03-15T14:30:00+01:00"], ["2026-03-15T14:30:00Z"]),
]


@pytest.mark.parametrize(("passage", "right", "wrong"), READINGS, ids=[row[0] for row in READINGS])
def test_a_value_is_read_whole(passage, right, wrong):
    assert [value for value in (*right, *wrong) if backs(passage, value)] == right


@pytest.mark.parametrize(
    "spelling",
    [
        *("31 March 2026", "March 31st, 2026", "Tue, 31 Mar 2026", "31-MAR-26", "Mar. 31, 2026", "31MAR2026"),
        *("the 31st day of March, 2026", "3/31/2026", "31/03/26", "31. 3. 2026", "2026/3/31", "20260331"),
        *("31. März 2026", "le 31 mars 2026", "31 de marzo de 2026", "31 marca 2026 r.", "31 марта 2026 г."),
        *("2026. március 31.", "31. maaliskuuta 2026", "31 Μαρτίου 2026", "31 मार्च 2026", "31.III.2026"),
        *("2026年3月31日", "2026년 3월 31일", "ngày 31 tháng 3 năm 2026"),
        *("2026-03-31T09:00:00Z", "31 March\n2026", "March 31,\n        2026", "«31» марта 2026 г."),
        *("31 MARZ 2026", "令和8年3月31日", "民國115年3月31日", "31 มีนาคม 2569"),
    ],
)
def test_an_iso_date_is_backed_by_its_ordinary_spellings(spelling):
    days = ["2026-03-31", "2026-03-13", "2026-05-31", "2025-03-31", "2026-03-03"]
    assert [day for day in days if backs(f"Due {spelling}.", day)] == days[:1]


@pytest.mark.parametrize(
    ("source", "quote", "value"),
    [
        ("Balance: -$500", "$500", 500),
        ("12 500 euros", "500 euros", 500),
        ("12 500 euros", "12", 12),
        ("is non-malignant", "malignant", "malignant"),
        ("is cancer-free", "is cancer", "cancer"),
        ("Level <5 ppm", "5 ppm", "5 ppm"),
        ("Output is 5 MW", "Output is 5 mW", "5 mW"),
        ("Due 31 March 2026", "31 March", "2031-03-01"),
        ("Subtotal 100. Total 108.", "Subtotal 100", 108),
    ],
)
def test_a_quote_backs_no_more_than_the_source_does(source, quote, value):
    assert not backs(source, value, quote)


@pytest.mark.parametrize(
    ("heading", "power"),
    [
        ("(in thousands, except per share data)", 3),
        ("Amounts in USD millions", 6),
        ("$'000", 3),
        ("Angaben in TEUR", 3),
        ("Belopp i MSEK", 6),
        ("en milliers d'euros", 3),
        ("（単位：百万円）", 6),
        ("Paid in full", 0),
    ],
)
def test_a_scale_stated_for_a_table_is_a_second_reading(heading, power):
    source = f"{heading}\nRevenue 4567\nA fine of $5 million"
    backed = {n for n in range(10) if backs(source, 4567 * 10**n, "Revenue 4567")}
    assert backed == {0, power}
    assert not any(backs(source, value, "$5 million") for value in (5000, 5 * 10**9))


@pytest.mark.parametrize("quote", ['"Total $90"', "Total $90.", "...Total $90…", "« Total $90 »"])
def test_marks_that_a_model_puts_around_a_quote_do_not_count(quote):
    assert backs("Sum: Total $90 net", 90, quote)
    assert not backs("Sum: Total $90.50 net", 90, quote)


def test_any_place_of_a_repeated_quote_may_back_the_value():
    assert backs("Refund -$500. Fee $500.", 500, "$500")


def test_parts_of_a_number_are_backed_only_together():
    assert backs("Widget 2 150.00", 150, count=2)
    assert backs("Widget,5,120", 120, count=5)
    assert backs("3/4 patients", 3, of=4)
    assert backs("Level <5 ppm", 5, sign="<")
    assert not backs("Widget 2 150.00", 150)


@given(st.text("ab5 01,.-’'\n/()$<%eé½万^²\xad水İ\u0301\0_", max_size=14))
def test_any_text_backs_itself(text):
    if text.replace("\xad", "").strip():
        assert backs(text, text)


@given(
    st.lists(
        st.sampled_from(["a", "Acme", "mg", "USD", "5", "<", *" ,.:-'\n\xad", " ", " ", "not", "AA"]),
        max_size=9,
    ),
    st.sampled_from(["Acme", "a", "mg", "USD", "a Acme", "AA", "not a"]),
)
@settings(max_examples=1000, derandomize=True)
def test_words_found_as_they_stand_are_also_found_by_their_tokens(pieces, value):
    source = "".join(pieces)
    if backs(source, value):
        assert Passages(source, {(0, len(source)): source}).find(value)


def test_a_time_is_read_with_the_words_around_its_quote():
    source = "Doors open at 3:30 PM and shut at 5:00 PM."
    passages = Passages(source, {(11, 18): "at 3:30"})
    assert passages.find("15:30:00")
    assert not passages.find("03:30:00")
    assert not passages.find("17:00:00")
