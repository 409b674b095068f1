"""What git applies, kbest applies, in the same place and through the same filters."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import kbest
from tests.support.repos import commit, contents, git, repository, write
from tests.support.sessions import choose, opened

NUMBERS = "".join(f"{n}\n" for n in range(1, 31))
FILES = {"f.txt": "a\n\nb\n\nc\n", "d/k": "k\n", "d/old": NUMBERS}
STAGED = "git add -A && git diff --cached --binary"


@pytest.fixture(autouse=True)
def repo(isolated, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    repository("r", FILES)
    monkeypatch.chdir("r")


def sh(line):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE).stdout


def win(edit, diff=STAGED, with_base=True):
    """Makes the patch of `edit` a session's winner. Returns the files as the edit left them."""
    start = git(".", "rev-parse", "HEAD").strip()
    sh(edit)
    expected = contents(".")
    Path("../one.patch").write_bytes(sh(diff))
    sh(f"git add -A && git reset -q --hard {start}")
    pick("../one.patch", *(["--repo", "."] if with_base else []))
    return expected


def pick(*inputs):
    kbest("add", *inputs, "-s", "../s")
    with opened(folder="../s") as session:
        [snapshot] = session.snapshots()
        choose(session, snapshot.set.id, answer=snapshot.set.candidates[0].id)


def apply(*flags, code=0):
    return kbest("apply", "../s", *flags, code=code).stderr


def status():
    return git(".", "status", "--porcelain")


MNEMONIC = "git add -A && git -c diff.mnemonicPrefix=true diff --cached"
NO_PREFIX = "git add -A && git diff --cached --no-prefix"
TWO_FOLDERS = (
    "mkdir ../old ../new; cp -r * ../new; git archive HEAD | tar xC ../old; cd ..; ! diff -ruN old new"
)
WRITTEN = {
    "mnemonic, a new file": ("echo n > new.txt", MNEMONIC),
    "mnemonic, mixed": (
        "echo x >> f.txt; echo n > d/new; rm d/k; mv d/old d/moved; echo 1 >> d/moved",
        MNEMONIC,
    ),
    "no prefix": ("echo x >> f.txt; echo n > d/new; mkdir e; mv d/old e/old; echo 1 >> e/old", NO_PREFIX),
    "no context": (
        'awk \'{print} NR==2{print "in"} NR==20{print "too"}\' d/old > t; mv t d/old',
        f"{STAGED} -U0",
    ),
    "no context, at the top": ("(echo top; grep -v 9 d/old) > t; mv t d/old", "git diff -U0"),
    "a series": (
        "echo x >> f.txt; git commit -qam one; echo y >> f.txt; git commit -qam two",
        "git format-patch --stdout HEAD~2",
    ),
    "two folders": ("echo n > n.txt; echo 1 >> f.txt; rm d/k", TWO_FOLDERS),
    "bare blank lines": ("echo x >> f.txt", "git -c diff.suppressBlankEmpty=true diff"),
    "odd files": (r"printf '\0\2' > b.bin; chmod +x f.txt; ln -s f.txt link; touch empty 'é ü'", STAGED),
    "a folder and a file trade places": ("rm -r d f.txt; echo d > d; mkdir f.txt; echo f > f.txt/f", STAGED),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_patch_lands_as_its_author_left_the_files(name):
    expected = win(*WRITTEN[name])
    apply("--commit")
    assert (contents("."), status()) == (expected, "")


def test_a_check_sees_a_patch_with_no_context_where_it_was_written():
    win(*WRITTEN["no context"])
    assert "1 passed" in kbest("check", "../s", "--check", "head -3 d/old | grep -q in").stderr


@pytest.mark.parametrize("with_base", [True, False])
@pytest.mark.parametrize("context", ["-U0", "-U3"])
def test_a_patch_is_merged_past_a_nearby_commit_and_uncommitted_lines(context, with_base):
    def edited(*changes):
        text = NUMBERS
        for old, new in changes:
            text = text.replace(f"\n{old}\n", f"\n{new}\n")
        return text

    theirs, committed, mine = (10, "10\nwinner"), (12, "twelve"), (2, "2\nmine\nmine")
    write("..", {"edited": edited(theirs)})
    win("cp ../edited d/old", f"git diff {context}", with_base)
    commit(".", {"d/old": edited(committed)})
    write(".", {"d/old": edited(committed, mine)})
    Path("d/old").chmod(0o600)
    apply()
    assert Path("d/old").read_text() == edited(theirs, committed, mine)
    assert (status(), Path("d/old").stat().st_mode & 0o777) == (" M d/old\n", 0o600)
    assert Path(".git/kbest-apply/old/d/old").read_text() == edited(committed, mine)
    assert "already" in apply(code=1)


def test_a_merge_that_conflicts_changes_nothing():
    win("echo winner >> f.txt; echo n > new.txt")
    commit(".", {"f.txt": "a\n\nb\n\nmine\n"})
    before = contents(".")
    assert "no longer fits" in apply(code=1)
    assert (contents("."), status()) == (before, "")


def test_an_edit_that_git_was_told_to_overlook_stays():
    win("echo 31 >> d/old")
    git(".", "update-index", "--skip-worktree", "d/old")
    write(".", {"d/old": f"mine\n{NUMBERS}"})
    apply()
    assert Path("d/old").read_text() == f"mine\n{NUMBERS}31\n"


ROT = "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'"
SETUPS = {
    "a filter": (f"{ROT}; echo 'w filter=rot' > .gitattributes; echo hello > w", "echo world >> w"),
    "autocrlf": (r"git config core.autocrlf true; printf 'a\r\n' > w", r"printf 'b\r\n' >> w"),
    "eol=crlf": (r"echo 'w text eol=crlf' > .gitattributes; printf 'a\r\n' > w", r"printf 'b\r\n' >> w"),
    "stored crlf": (r"printf 'a\r\nb\n' > w", r"printf 'c\r\n' >> w"),
    "utf-16": (
        r"echo 'w working-tree-encoding=UTF-16LE' > .gitattributes; printf 'h\0\n\0' > w",
        r"printf 'o\0\n\0' >> w",
    ),
    "no file modes": ("git config core.fileMode false; echo a > w", "echo b >> w"),
}


@pytest.mark.parametrize("name", SETUPS)
def test_a_file_goes_through_the_users_filters(name):
    setup, edit = SETUPS[name]
    sh(f"{setup}; git add -A; git commit -qm setup")
    expected = win(edit)
    apply("--commit")
    assert (Path("w").read_bytes(), status()) == (expected["w"][0], "")


def test_a_patch_of_the_bytes_on_disk_lands_on_a_filtered_file():
    sh(f"{SETUPS['a filter'][0]}; git add -A; git commit -qm setup")
    win("echo world >> w", r"printf -- '--- a/w\n+++ b/w\n@@ -1 +1,2 @@\n hello\n+world\n'")
    apply("--commit")
    assert (Path("w").read_text(), git(".", "show", "HEAD:w")) == ("hello\nworld\n", "uryyb\njbeyq\n")


def test_stored_crlf_stays_under_an_attribute_that_came_later():
    commit(".", {"w": "a\r\nb\r\n"})
    win(r"printf 'a\r\nc\r\n' > w")
    write(".", {".gitattributes": "* text\n"})
    apply()
    assert Path("w").read_bytes() == b"a\r\nc\r\n"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_files_land_whole_and_are_committed_as_pointers():
    sh(r"git lfs install --local; git lfs track '*.bin'")
    sh(r"printf '\0old' > old.bin; git add -A; git commit -qm lfs")
    sh(r"git worktree add -q ../w; printf '\0changed' > ../w/old.bin; printf '\0new' > ../w/new.bin")
    pick("--git", "../w")
    apply("--commit")
    for name in ("old.bin", "new.bin"):
        assert Path(name).read_bytes() == Path("../w", name).read_bytes()
        assert git(".", "show", f"HEAD:{name}").startswith("version https://git-lfs")
    assert sh("git lfs fsck >&2; git status --porcelain") == b""


def test_a_file_that_a_sparse_checkout_leaves_out_is_changed_too():
    win("echo more >> d/k")
    git(".", "sparse-checkout", "set", "elsewhere")
    apply("--commit")
    assert git(".", "show", "HEAD:d/k") == "k\nmore\n"
    assert git(".", "show", "--name-only", "--format=") == "d/k\n"


def test_an_edit_in_a_submodule_lands_but_is_not_committed_with_the_rest():
    repository("../lib", {"s": "s\n"})
    sh("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib")
    win("echo x >> f.txt", r"git diff; printf -- '--- a/lib/s\n+++ b/lib/s\n@@ -1 +1,2 @@\n s\n+t\n'")
    assert "is in a submodule" in apply("--commit", code=1)
    apply()
    assert (Path("lib/s").read_text(), status()) == ("s\nt\n", " M f.txt\n M lib\n")


def test_a_hook_that_formats_and_stages_more_leaves_nothing_staged():
    win("echo x >> f.txt")
    write(
        ".",
        {".git/hooks/pre-commit": "#!/bin/sh\necho tidy >> f.txt; echo 2 > VERSION; git add f.txt VERSION\n"},
    )
    Path(".git/hooks/pre-commit").chmod(0o755)
    apply("--commit")
    assert (git(".", "show", "--name-only", "--format="), status()) == ("VERSION\nf.txt\n", "")


@pytest.mark.parametrize("path", ["../outside", ".git/hooks/post-merge", "link/file"])
def test_a_patch_writes_nothing_outside_the_tree(path):
    write("..", {"one.patch": f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+text\n", "linked/keep": ""})
    Path("link").symlink_to("../linked")
    pick("../one.patch", "--repo", ".")
    apply(code=1)
    assert not Path(path).exists()
    assert Path("link").is_symlink()
