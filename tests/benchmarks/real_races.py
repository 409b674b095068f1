"""Five scripted agents on the source of two real packages, whose own tests pass before the race.

The agents' edits and the reviewer's answers are scripted. The packages come from PyPI and npm.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.bench import cache
from tests.support.repos import repository

_AGENT = """\
import json, pathlib, sys
edits, status = json.loads(pathlib.Path(sys.argv[1]).read_text())
for name, old, new in edits:
    text = pathlib.Path(name).read_text()
    assert old in text
    pathlib.Path(name).write_text(text.replace(old, new, 1) if old else text + new)
sys.exit(status)
"""


class RealRace(NamedTuple):
    name: str
    fetch: list[str]
    brief: str
    check: str
    agents: dict[str, list[tuple[str, str, str]]]
    """Each edit is a file, the text to replace (empty to append) and the new text."""
    wrong_tests: tuple[str, ...]
    """The tests that a right patch fails."""


def _python_guard(condition):
    line = "    number = abs(int(number))\n"
    return "inflection/__init__.py", line, f"    if {condition}:\n        raise ValueError(number)\n{line}"


def _python_test(name, call, result=None):
    body = f"assert inflection.{call} == {result!r}"
    if result is None:
        body = f"with pytest.raises(ValueError):\n        inflection.{call}"
    return "test_inflection.py", "", f"\n\ndef test_{name}():\n    {body}\n"


INFLECTION = RealRace(
    "inflection 0.5.1",
    [
        sys.executable,
        "-m",
        "pip",
        "download",
        "-q",
        "--no-deps",
        "--no-binary=inflection",
        "inflection==0.5.1",
    ],
    "ordinal(1.5) gives 'st'. Raise ValueError for a number that is not whole. Whole numbers work as before.",
    f"{shlex.quote(sys.executable)} -m pytest -q",
    {
        "right": [
            _python_guard("isinstance(number, float) and not number.is_integer()"),
            _python_test("ordinal_refuses_a_fraction", "ordinal(-2.25)"),
            _python_test("ordinal_takes_a_whole_float", "ordinal(3.0)", "rd"),
        ],
        "overfitted": [
            _python_guard("number == 1.5"),
            _python_test("ordinal_of_one_and_a_half", "ordinal(1.5)"),
        ],
        "no-op": [("inflection/__init__.py", "", "\n# Fractions are refused.\n")],
        "wrong-test": [
            _python_guard("isinstance(number, float)"),
            _python_test("ordinal_refuses_floats", "ordinal(2.0)"),
        ],
        "crashing": [_python_guard("isinstance(number, float) and number > int(number)")],
    },
    ("test_ordinal_refuses_floats",),
)


def _node_guard(line):
    return "index.js", "  let index = header.indexOf(';')\n", f"  {line}\n  let index = header.indexOf(';')\n"


def _node_test(name, header, media_type):
    body = f"t.assert.strictEqual(parse('{header}').type, '{media_type}')"
    if not media_type:
        body = f"t.assert.throws(() => parse('{header}'), TypeError)"
    return "test/index.test.js", "", f"\ntest('{name}', function (t) {{\n  {body}\n}})\n"


CONTENT_TYPE = RealRace(
    "fast-content-type-parse 3.0.0",
    ["npm", "pack", "--silent", "fast-content-type-parse@3.0.0"],
    "parse('text/html;') throws. Accept one trailing semicolon, also after parameters. Two stay an error.",
    'node --test --test-reporter=junit --test-reporter-destination="$KBEST_JUNIT"',
    {
        "right": [
            _node_guard("header = header.replace(/; *$/, '')"),
            _node_test("accepts a semicolon after parameters", "text/css; a=b;", "text/css"),
            _node_test("refuses two trailing semicolons", "text/css;;", ""),
        ],
        "overfitted": [
            _node_guard("if (header === 'text/html;') header = 'text/html'"),
            _node_test("accepts a trailing semicolon", "text/html;", "text/html"),
        ],
        "no-op": [("index.js", "", "// A trailing semicolon is accepted.\n")],
        "wrong-test": [
            _node_guard("header = header.replace(/[; ]+$/, '')"),
            _node_test("ignores trailing semicolons", "text/html;;;", "text/html"),
        ],
        "crashing": [_node_guard("if (/^[^;]+;$/.test(header)) header = header.slice(0, -1)")],
    },
    ("ignores trailing semicolons",),
)


def set_up(race, folder):
    """Make the package's repository in `folder`, and return the arguments of `kbest run`."""
    downloads = cache() / "packages" / race.name
    if not any(downloads.glob("*gz")):
        downloads.mkdir(parents=True, exist_ok=True)
        subprocess.run(race.fetch, cwd=downloads, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(downloads.glob("*gz"))) as archive:
        archive.extractall(folder / "source", filter="data")
    shutil.move(next((folder / "source").iterdir()), folder / "repo")
    repository(folder / "repo", {})
    Path(folder, "agent.py").write_text(_AGENT)
    arguments = ["--repo", str(folder / "repo"), "--brief", race.brief, "--check", race.check]
    for name, edits in race.agents.items():
        (script := folder / f"{name}.json").write_text(json.dumps([edits, int(name == "crashing")]))
        arguments += [
            "--agent",
            f"{name}={shlex.join([sys.executable, str(folder / 'agent.py'), str(script)])}",
        ]
    return arguments
