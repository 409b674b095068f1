"""The reported oracle: a result that came with the input, and that the user has chosen to trust."""

from kbest_tui.model.candidates import Candidate
from kbest_tui.model.verdicts import Verdict, overall


def check_reported(candidate: Candidate, name: str) -> Verdict:
    """Returns the worst of the candidate's results of this name."""
    reports = [Verdict(report.status, report.detail) for report in candidate.checks if report.name == name]
    worst = overall(reports)
    missing = Verdict("error", f"the input reports no result named {name}")
    return next((report for report in reports if report.status == worst), missing)
