import difflib
import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbest_tui.model.candidates import Content
from kbest_tui.rules.answers import answer_identities
from kbest_tui.text.patch import canonical, parse
from tests.support.shared import shared

HEAD = "--- a/f\n+++ b/f\n"


def changed(patch):
    return [line for c in parse(patch) for hunk in c.hunks for line in hunk.lines if line[0] in "+-"]


def same_answer(*patches):
    return len(set(answer_identities([Content(patch=patch) for patch in patches]))) == 1


@pytest.fixture
def git(tmp_path):
    def run(*args, stdin=""):
        command = ["git", "-c", "user.name=model-x1", "-c", "user.email=x@example.invalid", *args]
        done = subprocess.run(command, cwd=tmp_path, input=stdin.encode(), capture_output=True, check=True)
        return done.stdout.decode()

    def commit(files):
        for name, content in files.items():
            (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
        run("add", "-A")
        run("commit", "-m", "Change\n\n- a bullet")

    run("init")
    long = b"".join(b"line %d\n" % n for n in range(40))
    before = {"long": long, "old name": b"moved\n" * 9, "gone": b"x\n", "dos": b"a\r\nb\r\n", "run": b"r\n"}
    commit(before | {"logo": b"\0\1", "tail": b"end", "query": b"-- one\n"})
    (tmp_path / "run").chmod(0o755)
    edited = long.replace(b"line 5\n", b"five\n").replace(b"line 30\n", b"")
    after = {"long": edited, "old name": None, 'né "w"': b"moved\n" * 9, "gone": None, "dos": b"a\r\nc\r\n"}
    commit(after | {"logo": b"\0\2", "tail": b"end\nmore", "query": b"++ two\n", "a b": b""})
    return run


def test_every_kind_of_change_is_read(git):
    changes = {change.path: change for change in parse(git("diff", "HEAD^"))}
    assert {path: (c.status, c.added, c.removed) for path, c in changes.items()} == {
        "a b": ("added", 0, 0),
        "dos": ("modified", 1, 1),
        "gone": ("deleted", 0, 1),
        "logo": ("modified", 0, 0),
        "long": ("modified", 1, 2),
        'né "w"': ("renamed", 0, 0),
        "query": ("modified", 1, 1),
        "run": ("modified", 0, 0),
        "tail": ("modified", 2, 1),
    }
    assert changes['né "w"'].old_path == "old name"
    assert changes["logo"].binary
    assert (changes["run"].old_mode, changes["run"].new_mode) == ("100644", "100755")
    assert changes["dos"].hunks[0].lines == (" a\r", "-b\r", "+c\r")


def test_the_style_of_a_patch_tells_nothing(git):
    options = ["-U3", "-U20", "--binary", "--no-prefix", "--full-index"]
    styles = [git("diff", option, "HEAD^") for option in options]
    styles += [git("format-patch", "-1", "--stdout"), git("show"), canonical(styles[0])]
    assert len(set(map(canonical, styles))) == 1
    assert same_answer(*styles, git("diff", "-U0", "HEAD^"))


def test_git_can_apply_the_canonical_form(git):
    git("apply", "-R", "--index", stdin=canonical(git("diff", "-U20", "HEAD^", "--", ":!logo")))
    assert git("diff", "--name-only", "HEAD^") == "logo\n"


@pytest.mark.parametrize(
    "header", ["@@ -1,1 +1,1 @@\n", "@@ -1,4 +1,4 @@\n", "@@ -1,99 +1,99 @@\n", "@@ ... @@\n", ""]
)
def test_wrong_counts_lose_no_line(header):
    patch = f"{HEAD}{header}-a\n+b\n\nunsigned\n-c\n+d\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-e\n+f\n"
    assert [change.path for change in parse(patch)] == ["f", "g"]
    assert changed(canonical(patch)) == ["-a", "+b", "-c", "+d", "-e", "+f"]


def test_wrapping_and_saved_line_ends_are_dropped():
    patch = f"{HEAD}@@ -1 +1 @@\n-a\n+b\n"
    assert canonical(f"Here:\n```diff\n{patch}```\n- I fixed it\n") == canonical(patch)
    assert canonical(patch.replace("\n", "\r\n")) == canonical(patch)


@pytest.mark.parametrize("text", ["I could not fix it.", "- one\n+ two\n", "@@ -1 +1 @@\n-a\n+b\n"])
def test_other_text_is_left_alone(text):
    assert parse(text) is None
    assert canonical(text) == text


def test_a_change_to_nothing_is_a_new_file():
    hunk = "@@ -0,0 +1 @@\n+a\n"
    assert canonical(HEAD + hunk) == canonical(f"--- /dev/null\n+++ b/f\n{hunk}")
    assert parse(f"diff --git a/f b/f\n{HEAD}{hunk}")[0].status == "modified"


def test_a_blank_patch_changes_nothing():
    assert parse(" \n") == ()


LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "- \n", "-- x\n", "++ y\n", "@@\n", "c\r\n"]))


@given(LINES, LINES, st.integers(1, 9))
def test_any_diff_keeps_its_changes(old, new, context):
    lines = list(difflib.unified_diff(old, new, "a/f", "b/f", n=context))
    patch = "".join(lines)
    assert changed(canonical(patch)) == [line[:-1] for line in lines[2:] if line[0] in "+-"]
    assert canonical(canonical(patch)) == canonical(patch)
    assert same_answer(patch, "".join(difflib.unified_diff(old, new, "f", "f")))


def test_real_patches_keep_every_changed_line():
    runs = shared("data/swe-bench-lite").glob("*/all_preds.jsonl")
    patches = [
        json.loads(line)["model_patch"] or "" for run in runs for line in run.read_bytes().splitlines()
    ]
    patches += json.loads(shared("data/trae-patch-selection/example.jsonl").read_bytes())["patches"]
    patches += [
        p["model_patch"] for p in json.loads(shared("data/mini-swe-agent/preds.json").read_bytes()).values()
    ]
    assert len(patches) == 660
    for patch in patches:
        expected = re.findall(r"(?m)^(?!--- |\+\+\+ )[-+].*", patch)
        assert changed(patch) == expected
        assert sorted(changed(canonical(patch))) == sorted(expected)
        assert canonical(canonical(patch)) == canonical(patch)
        assert same_answer(canonical(patch), patch)
