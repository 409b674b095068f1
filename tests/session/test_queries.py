"""Selections against plain filtering, and their cost in SQLite's own steps."""

from collections import Counter
from itertools import combinations

import pytest

from kbest_tui.model.events import Decision, Reply
from kbest_tui.review.controller import ReviewController
from kbest_tui.review.decide import Choice, last_decision
from kbest_tui.review.queues import resolve_queue, review_queue
from tests.support.sessions import choose, opened, plain


def picks(session, set_ids, who, by):
    for known in map(session.set, set_ids):
        facts = {"winner": known.candidates[0].key, "compared": known.compared}
        yield Decision(who=who, by=by, set=known.id, outcome="pick", shown=(), **facts)


def test_conditions_combine_as_filters_do():
    with opened(plain(14)) as session:
        session.record(*picks(session, ["s0", "s1", "s2", "s9"], "rule", "rule"))
        for n, answer in {1: "c2", 3: "defer", 4: "equal", 5: "c1", 10: "defer"}.items():
            choose(session, f"s{n}", "ann", answer)
        choose(session, "s5", "bob", "c2")
        conditions = [
            (lambda s: s.in_states(["picked", "disputed"]), {0, 1, 2, 5, 9}),
            (lambda s: s.unresolved(), {3, 5, 10}),
            (lambda s: s.with_reason("equal"), {4}),
            (lambda s: s.picked_by_rule(False), {3, 4, 5, 6, 7, 8, 10, 11, 12, 13}),
            (lambda s: s.ruled_on_by("ann"), {1, 3, 4, 5, 10}),
            (lambda s: s.deferred_by("ann", False), set(range(14)) - {3, 4, 10}),
            (lambda s: s.among(["s1", "s3", "s6", "unknown"]), {1, 3, 6}),
            (lambda s: s.among(["s1", "s10", "unknown"], False), set(range(14)) - {1, 10}),
            (lambda s: s.numbered([2, 6, 14]), {1, 5, 13}),
            (lambda s: s.shard(2, 3), {1, 4, 7, 10, 13}),
            (lambda s: s.after(4), set(range(4, 14))),
            (lambda s: s.containing("S1"), {1, 10, 11, 12, 13}),
        ]
        everything = list(session.sets)
        for (one, these), (other, those) in combinations(conditions, 2):
            selection, expected = one(other(session.sets)), [everything[n] for n in sorted(these & those)]
            assert (list(selection), selection.page(2)) == (expected, expected[:2])
            assert (selection.count(), selection.numbers()) == (len(expected), [s.number for s in expected])
            counts = Counter((s.state, s.reason, s.by) for s in expected)
            assert {tuple(standing): count for *standing, count in selection.tally()} == counts


def test_the_timeline_and_a_persons_events_keep_their_order():
    with opened(plain(40)) as session:
        own = session.record(*picks(session, [f"s{n}" for n in range(40)], "ann", "person"))
        session.record(Reply(who="j", by="judge", set="s1", asked="question"))
        other = choose(session, "s1", "bob", why="Élégant")
        assert list(session.events_by("ann")) == own[::-1]
        for filters, expected in [
            ({}, [*own, other]),
            ({"by": "judge"}, []),
            ({"words": "éLÉG"}, [other]),
            ({"set_id": "s1"}, [own[1], other]),
        ]:
            assert list(map(session.event, session.timeline(**filters))) == expected


def steps_to_sit(size, by):
    """The first half is done already, which is the worst place for it."""
    with opened(plain(size), str(size)) as session:
        done = [f"s{n}" for n in range(size // 2)]
        session.record(*picks(session, done, "ann" if by == "person" else by, by))
        steps = []
        session._index.read(lambda tables: tables.connection.set_progress_handler(lambda: steps.append(1), 1))
        ReviewController(session, "ann", resolve_queue(session, "ann"))
        controller = ReviewController(session, "ann", review_queue(session, "ann"))
        controller.skip()
        controller.move_on(controller.record(Choice("none", rationale="neither")))
        assert controller.waiting == size // 2 - 2
        assert last_decision(session, "ann")
        controller.undo()
        assert controller.overview.tally()
        assert controller.overview.summaries(controller.overview.numbers()[-5:])
        return len(steps)


@pytest.mark.parametrize("by", ["person", "rule"])
def test_a_sitting_takes_no_more_steps_in_a_larger_session(by):
    assert steps_to_sit(500, by) < 1.1 * steps_to_sit(50, by)
