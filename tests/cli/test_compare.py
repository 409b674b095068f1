from pathlib import Path

import pytest

from kbest_tui.session.store import Session
from kbest_tui.text.patch import parse
from tests.support.cli import exported, kbest
from tests.support.repos import commit, git, repository, state, write

LINES = "".join(f"line {n}\n" for n in range(6))


@pytest.fixture
def repo(monkeypatch):
    repo = Path(repository("repo", {"a.txt": LINES, ".gitignore": "*.log\n"}).repo)
    for branch, files in {"try-1": {"a.txt": LINES + "fixed\n"}, "try-2": {"b.txt": "other\n"}}.items():
        git(repo, "switch", "--quiet", "-c", branch, "main")
        commit(repo, files)
    git(repo, "switch", "--quiet", "main")
    monkeypatch.chdir(repo)
    return repo


def only_set(folder="../s"):
    with Session(Path(folder)) as session:
        [snapshot] = session.snapshots()
        return snapshot.set


def changed(folder="../s"):
    return {c.id: [(f.path, f.added, f.removed) for f in parse(c.patch)] for c in only_set(folder).candidates}


def test_branches_and_a_worktree_with_uncommitted_work_are_only_read(repo):
    git(repo, "worktree", "add", "--quiet", "../some-worktree")
    commit("../some-worktree", {"committed.txt": "1\n"})
    write("../some-worktree", {"new.txt": "2\n", "a.txt": None, "x.log": "", "notes/plan.md": "3\n"})
    before = state(repo), state("../some-worktree")
    names = ["try-1", "try-2", "../some-worktree"]
    kbest("add", "--git", *names, "--base", "main", "--exclude", "notes", "--check", "grep -q fixed a.txt")
    assert (state(repo), state("../some-worktree")) == before
    [folder] = Path(".kbest").glob("*/")
    assert "try" not in folder.name
    assert [row["winner"] for row in exported(folder).values()] == ["try-1"]
    assert changed(folder)["../some-worktree"] == [
        ("a.txt", 0, 6),
        ("committed.txt", 1, 0),
        ("new.txt", 1, 0),
    ]


def test_a_branch_that_forked_earlier_fits_the_base_and_does_not_revert_it(repo):
    commit(repo, {"a.txt": LINES.replace("line 3", "line three"), "later.txt": "later\n"})
    kbest("add", "--git", "try-1", "try-2", "-s", "../s", "--check", "grep -q fixed a.txt")
    assert changed() == {"try-1": [("a.txt", 1, 0)], "try-2": [("b.txt", 1, 0)]}
    kbest("apply", "../s")
    assert Path("a.txt").read_text() == LINES.replace("line 3", "line three") + "fixed\n"


def test_a_branch_in_conflict_with_the_base_shows_its_own_changes(repo):
    commit(repo, {"a.txt": LINES + "moved on\n"})
    kbest("add", "--git", "try-1", "try-2", "-s", "../s")
    assert changed()["try-1"] == [("a.txt", 1, 0)]


@pytest.mark.parametrize("rival", ["try-1", "."])
def test_standing_on_a_rival_does_not_make_it_the_base(repo, rival):
    git(repo, "switch", "--quiet", "try-1")
    kbest("add", "--git", rival, "try-2", "-s", "../s")
    assert changed() == {rival: [("a.txt", 1, 0)], "try-2": [("b.txt", 1, 0)]}


def test_the_users_diff_settings_do_not_bend_a_patch(repo):
    kbest("add", "--git", "try-1", "try-2", "-s", "../plain")
    for setting in ("diff.noprefix true", "color.ui always", "diff.external false", "diff.context 0"):
        git(repo, "config", *setting.split())
    write(repo, {".git/info/attributes": "*.txt -diff\n"})
    kbest("add", "--git", "try-1", "try-2", "-s", "../s")
    assert [c.patch for c in only_set().candidates] == [c.patch for c in only_set("../plain").candidates]


def test_patch_files_are_checked_against_the_repository(repo):
    write("..", {f"{name}.patch": git(repo, "diff", "main", name) for name in ("try-1", "try-2")})
    patches = ["../try-1.patch", "../try-2.patch"]
    kbest("add", *patches, "--repo", ".", "--check", "grep -q fixed a.txt", "-s", "../s")
    assert [row["winner"] for row in exported("../s").values()] == ["try-1.patch"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--git", "try-1", "tyr-2"], "'tyr-2' is not a branch"),
        (["--git", "try-1", "--base", "mian"], "no branch, tag or commit 'mian'"),
        (["--git", "try-1", "--base", "try-1"], "nothing named differs"),
        (["--git", "try-1", "--repo", ".."], "--repo DIR"),
        (["a.txt", "--repo", "."], "the input has none"),
    ],
)
def test_a_mistake_is_named_and_makes_no_session(repo, args, message):
    assert message in kbest("add", *args, code=1).stderr
    assert not Path(".kbest").exists()


def test_patch_files_are_checked_in_the_repository_that_one_is_in(repo):
    write("..", {f"{name}.patch": git(repo, "diff", "main", name) for name in ("try-1", "try-2")})
    said = kbest(
        "add", "../try-1.patch", "../try-2.patch", "--check", "grep fixed a.txt", "-s", "../s"
    ).stderr
    assert "1 passed, 1 failed" in said


def test_branches_named_without_the_flag_are_recognised(repo):
    assert "add --git" in kbest("add", "try-1", "try-2", code=2).stderr


def test_a_tool_that_a_branch_is_named_for_is_masked(repo):
    git(repo, "switch", "--quiet", "-c", "codex/fix")
    commit(repo, {"codex_notes.md": "Done.\n"})
    kbest("add", "--git", "codex/fix", "try-1", "-s", "../s")
    assert "[masked]_notes.md" in kbest("show", "../s").stdout
