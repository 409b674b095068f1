"""A file of the user's that a check has no copy of is never a candidate's failure."""

import pytest

from tests.support.cli import kbest
from tests.support.oracles import PYTHON, checked, ruling, script, statuses
from tests.support.repos import write

READS = "import json, os, pathlib, sys\nhere = pathlib.Path(__file__).parent\n"
CHECKS = {
    "shell": ("c.sh", '[ "$(cat "$1")" = rival ] || cat "$(cat "$1")"', "--check", "sh c.sh {}"),
    "python": (
        "c.py",
        f"{READS}name = open(sys.argv[1]).read()\nname == 'rival' or open(here / name)",
        *("--check", f"{PYTHON} c.py {{}}"),
    ),
    "function": (
        "c.py",
        f"{READS}f = lambda c, t: c.text == 'rival' or bool(open(here / c.text))",
        *("--check-fn", "c.py:f"),
    ),
}


@pytest.mark.parametrize("name", ["tables/en.txt", "words"])
@pytest.mark.parametrize("kind", CHECKS)
def test_a_file_that_no_script_names_is_asked_for(kind, name):
    file, text, *flags = CHECKS[kind]
    script(file, text)
    write(".", {name: "x"})
    said = checked([name, "rival", "invented.txt"], *flags)
    assert (statuses(), ruling()) == (["error", "pass", "fail"], "oracle-error")
    assert f"--with {name}" in said
    kbest("check", "s", "--with", name)
    assert statuses() == ["pass", "pass", "fail"]


def test_a_module_is_asked_for_too():
    write(".", {"helper.py": ""})
    assert "--with helper.py" in checked(["import helper", "import invented"], "--check", f"{PYTHON} {{}}")
    assert statuses() == ["error", "fail"]


def test_a_candidate_that_removes_its_copy_fails():
    write(".", {"want.txt": "x"})
    checked(["rm want.txt", "true"], "--check", "sh {} && cat want.txt")
    assert ruling() == "c2"


def test_a_new_check_is_said_to_have_only_the_files_that_it_names():
    write(".", {"c.sh": "grep -qf want.txt $1 && ls | wc -l", "want.txt": "a", "unnamed": ""})
    assert "it has only c.sh, want.txt." in checked(["a", "b"], "--check", "sh c.sh {}")
    assert "it has only" not in kbest("check", "s", "--again").stderr


def test_a_word_that_is_also_a_files_name_is_no_sign_of_a_missing_file():
    write(".", {"data": ""})
    said = ["Cannot read properties of undefined (reading 'data')", "key 'data' not found", "data"]
    checked(said, "--check", "cat {}; false")
    assert statuses() == ["fail"] * 3
