"""Keeps a score that an oracle printed from reviewers who have yet to decide."""

import re

from kbest_tui.model.verdicts import Verdict

WITHHELD = "[a line that may show the score is withheld]"

_NUMBER = re.compile(r"(?<![\w.])-?\d*\.?\d+(?:e[-+]?\d+)?(?!\w|\.\d)")


def output_without_score(verdict: Verdict) -> str:
    """Returns the oracle's output, less each line that holds its score. No line is ever reworded."""
    score = verdict.score
    if score is None:
        return verdict.output
    return "\n".join(WITHHELD if _shows(line, score) else line for line in verdict.output.split("\n"))


def _shows(line: str, score: float) -> bool:
    """Says whether the line holds the score, exactly or rounded to some decimal places."""
    for number in _NUMBER.findall(line):
        decimals = len(number.partition(".")[2])
        if float(number) == score or (decimals and float(number) == round(score, decimals)):
            return True
    return False
