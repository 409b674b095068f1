"""What a pass is worth, given the same oracle's verdict on the untouched base."""

from msgspec.structs import replace

from kbest_tui.model.verdicts import TestTally, Verdict


def against_base(verdict: Verdict, base: Verdict) -> Verdict:
    if verdict.status != "pass":
        return verdict
    tests, on_base = verdict.tests or TestTally(), base.tests or TestTally()
    ran, ran_on_base = tests.ran, on_base.ran
    dodged = sorted(set(tests.skipped) & set(on_base.failed))[:20]
    if dodged or (ran < ran_on_base and len(tests.skipped) > len(on_base.skipped)):
        return replace(
            verdict, status="fail", detail="\n".join(["skips tests that run on the base", *dodged])
        )
    if ran < ran_on_base and not verdict.weak:
        return replace(verdict, weak=True, detail=f"ran {ran:,} of the base's {ran_on_base:,} tests")
    if base.status != "pass":
        return verdict
    # Every bare number passes, so such a pass is weak only if it is no better than the base's.
    gains = base.bare and base.score is not None and verdict.score is not None and verdict.score > base.score
    return verdict if gains else replace(verdict, weak=True)
