import shutil
from pathlib import Path

import pytest

from kbest_tui.review.decide import last_decision, undo, view_of
from kbest_tui.session.store import Session
from tests.support.cli import kbest
from tests.support.repos import commit, contents, git, repository, state, write

LINES = "".join(f"line {n}\n" for n in range(12))
WORK = {
    "gpt-4o": {"a.txt": LINES + "fixed\n", "new/n.txt": "# Written by gpt-4o\n"},
    "other": {"b.txt": "b\nmore\n"},
}


@pytest.fixture
def repo():
    repo = Path(repository("repo", {"a.txt": LINES, "b.txt": "b\n"}).repo)
    for branch, files in WORK.items():
        git(repo, "switch", "--quiet", "-c", branch, "main")
        commit(repo, files)
    git(repo, "switch", "--quiet", "main")
    kbest("add", "--git", *WORK, "--repo", repo, "--brief", "# Fix it\n\nPlease.", "-s", "s")
    return repo


def address(author):
    with Session(Path("s")) as session:
        [snapshot] = session.snapshots()
        panes = view_of(snapshot, "ann").panes
        return snapshot.set.id, next(
            p.label for p in panes if snapshot.set.candidate(p.keys[0]).author == author
        )


def pick(author):
    set_id, label = address(author)
    kbest("decide", "s", set_id, "--pick", label, "--why", "better", "--reviewer", "ann")


def refused(repo, *flags, code=1):
    before = contents(repo), git(repo, "status", "--porcelain"), git(repo, "rev-parse", "HEAD")
    said = kbest("apply", "s", *flags, code=code).stderr
    assert (contents(repo), git(repo, "status", "--porcelain"), git(repo, "rev-parse", "HEAD")) == before
    return said


def test_the_original_lands_once_beside_the_users_own_edits_and_uncommitted(repo):
    assert "kbest review s" in refused(repo, code=3)
    pick("gpt-4o")
    write(repo, {"a.txt": "mine\n" + LINES})
    kbest("apply", "s")
    assert (repo / "a.txt").read_text() == f"mine\n{LINES}fixed\n"
    assert (repo / "new/n.txt").read_text() == "# Written by gpt-4o\n"
    assert git(repo, "status", "--porcelain") == " M a.txt\n?? new/\n"
    assert "already" in refused(repo)


@pytest.mark.parametrize(
    "edit",
    [{"a.txt": "rewritten\n"}, {"new/n.txt": "mine\n"}, {"a.txt": "mine\n" + LINES, "new": "a file\n"}],
    ids=["stale", "file exists", "fails while writing"],
)
def test_a_patch_that_no_longer_fits_changes_nothing(repo, edit):
    pick("gpt-4o")
    write(repo, edit)
    assert "no longer fits" in refused(repo)


def test_a_commit_holds_the_patch_alone(repo):
    pick("gpt-4o")
    write(repo, {"b.txt": "staged\n", "a.txt": "mine\n" + LINES})
    git(repo, "add", "b.txt")
    assert "a.txt has uncommitted changes" in refused(repo, "--commit")
    write(repo, {"a.txt": LINES})
    kbest("apply", "s", "--commit")
    assert git(repo, "show", "--name-only", "--format=%s") == "Fix it\n\na.txt\nnew/n.txt\n"
    assert git(repo, "status", "--porcelain") == "M  b.txt\n"


def test_a_commit_that_a_hook_refuses_applies_nothing(repo):
    pick("gpt-4o")
    write(repo, {".git/hooks/pre-commit": "#!/bin/sh\necho tidied >> a.txt; echo not today; exit 1\n"})
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    assert "not today" in refused(repo, "--commit")
    assert not (repo / "new").exists()


def test_undoing_a_decision_does_not_let_a_second_candidate_in(repo):
    pick("gpt-4o")
    kbest("apply", "s")
    with Session(Path("s")) as session:
        undo(session, last_decision(session, "ann"))
    pick("other")
    assert "never applies two" in refused(repo)
    write(repo, {"a.txt": LINES + "fixed, and edited since\n"})
    assert "never applies two" in refused(repo)
    write(repo, {"a.txt": LINES, "new/n.txt": None})
    kbest("apply", "s")
    assert git(repo, "status", "--porcelain") == " M b.txt\n"


def test_a_rival_merged_by_hand_counts_too(repo):
    pick("other")
    git(repo, "merge", "--quiet", "gpt-4o")
    assert "never applies two" in refused(repo)


def test_a_repository_that_moved_is_named_or_stood_in(repo, monkeypatch):
    pick("other")
    moved = repo.rename("moved").resolve()
    assert "--repo" in kbest("apply", "s", code=1).stderr
    shutil.copytree(moved, "copy")
    kbest("apply", "s", "--repo", moved)
    monkeypatch.chdir("copy")
    kbest("apply", "../s")
    assert (moved / "b.txt").read_text() == Path("b.txt").read_text() == "b\nmore\n"


def test_line_ends_follow_the_users_settings(repo):
    pick("other")
    git(repo, "config", "core.autocrlf", "true")
    write(repo, {"b.txt": "b\r\n"})
    kbest("apply", "s")
    assert (repo / "b.txt").read_bytes() == b"b\r\nmore\r\n"


def test_a_checkout_is_blind_until_the_set_is_decided(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = state(repo)
    tree = Path(kbest("checkout", "s", *address("gpt-4o"), "--reviewer", "ann").stdout.strip())
    assert "+fixed\n" in git(tree, "diff")
    assert (tree / "new/n.txt").read_text() == "# Written by [masked]\n"
    assert "gpt-4o" not in f"{tree} {contents(tree, skip=())}"
    assert state(repo) == before
    pick("other")
    tree = Path(kbest("checkout", "s", address("gpt-4o")[1].lower(), "--reviewer", "ann").stdout.strip())
    assert (tree / "new/n.txt").read_text() == "# Written by gpt-4o\n"
    assert "Its labels are A, B" in kbest("checkout", "s", "Z", code=1).stderr


def test_a_pick_that_an_edited_check_has_made_stale_does_not_land(repo):
    write(".", {"check.sh": "grep fixed a.txt"})
    kbest("check", "s", "--check", "sh check.sh")
    write(".", {"check.sh": "grep more b.txt"})
    assert "kbest check" in refused(repo)
    kbest("check", "s")
    kbest("apply", "s")
    assert git(repo, "status", "--porcelain") == " M b.txt\n"


def test_a_folder_of_the_users_that_is_in_the_way_of_a_file_is_named(repo):
    pick("gpt-4o")
    write(repo, {"new/n.txt/mine": "mine\n"})
    assert "new/n.txt is in the way" in refused(repo)


def test_a_hook_that_refuses_in_silence_is_said_to(repo):
    pick("gpt-4o")
    write(repo, {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    assert "A hook refused" in refused(repo, "--commit")
