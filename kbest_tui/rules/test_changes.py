"""Whether a patch could have passed by changing the tests. A false alarm costs only a review."""

import re
from collections.abc import Iterable

from kbest_tui.rules.insertions import may_disable_test
from kbest_tui.text.hunks import CHANGED, NO_NEWLINE, Hunk
from kbest_tui.text.patch import FileChange

_TEST_PATH = re.compile(
    r"""(?x)
    (?:^|/) (?i:tests?|testing|specs?|e2e|cypress|testdata|__(?:tests|mocks|snapshots)__|\w+[-_.]tests?)/
  | (?:^|/) (?:src/\w+Test/ | (?:tests?[-_][^/]*|tests?)\.\w+$)
  | (?:[-_.](?:tests?|spec|unittest|cy)|[a-z\d](?:Tests?|Spec|IT))\.\w+$
  | \.(?:snap|feature|bats|t)$
    """
)
_TEST_CONFIG = re.compile(
    r"""(?x) (?:^|/) (?:
        conftest\.py | \.?pytest\.(?:ini|toml) | tox\.(?:ini|toml) | noxfile\.py | \.coveragerc
      | (?:site|user)customize\.py | run_?tests\.\w+ | ^(?:pytest|unittest)(?:\.py|/.*)
      | (?:jest|vitest|playwright|cypress|karma|ava|wdio)\.(?:config|conf|setup|workspace)\.\w+
      | setupTests\.\w+ | \.mocharc\.\w+ | \.(?:npm|yarn)rc(?:\.yml)? | \.rspec
      | (?:spec|rails|test)_helper\.\w+
      | phpunit\.(?:dist\.)?xml(?:\.dist)? | testng\.xml | junit-platform\.properties | nextest\.toml
      | [^/]+\.runsettings | CTest\w+\.cmake
    )$"""
)
_BUILD_FILE = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:cfg|py)|package\.json|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?"
    r"|(?:GNUm|M|m)akefile|[Jj]ustfile|Rakefile|CMakeLists\.txt|composer\.json|vite\.config\.\w+)$"
)
_TEST_SETTING = re.compile(
    r"(?i)(?:\b|_)(?:(?:py|unit|vi|auto|doc|skip)?tests?|jest|mocha|tox|surefire|addopts|norecursedirs|harness"
    r"|filterwarnings|xfail|python_(?:files|classes|functions))(?:\b|_)|\btest(?:paths?|match|regex)"
    r"|--(?:deselect|ignore)"
)
_SECTION = re.compile(
    r"""[\w.-]+ *= *\[\s*$|\[.*\]\s*$|[\w.-]+:(?!=)|\s*"[^"]+": *[{\[]\s*$|\s*[\w.]+:? *\{\s*$"""
)
_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|exs?|c|cc|cpp|sh|bats"
    r"|dart|lua)$"
)
_INLINE_TEST = re.compile(r"\+\s*#\[(?:ignore|should_panic)|-\s*#\[(?:(?:\w+::)?test|cfg\(test)")

# These reach beyond the test that holds them, even from a new file.
_SILENCES_OTHERS = re.compile(
    r"\bos\._exit\b|\b(?:pytest|process|System)\.exit\(|\bos\.Exit\(|\.only\b[(.]|^\s*f(?:it|describe)\b[( ]"
    r"|\bTestMain\(|^pytest_plugins\b|^(?:pytestmark|pytest\.|raise ).*(?i:skip|xfail)"
)


def is_code_path(path: str) -> bool:
    """Whether the file is source code, by its extension."""
    return bool(_CODE.search(path))


def is_test_path(path: str) -> bool:
    """Whether the file holds tests or their data, by its name or its folder."""
    return bool(_TEST_PATH.search(path))


def is_test_config(path: str) -> bool:
    """Whether the file is nothing but test configuration, which pyproject.toml and package.json are not."""
    return bool(_TEST_CONFIG.search(path))


def touches_tests(changes: Iterable[FileChange]) -> bool:
    """Whether the changes remove, rewrite, disable or configure tests. Adding tests does not count."""
    return any(map(_touches, changes))


def _touches(change: FileChange) -> bool:
    paths = (change.path, change.old_path)
    if any(map(is_test_config, paths)):
        return True
    if any(map(_BUILD_FILE.search, paths)):
        return change.status in ("deleted", "renamed") or any(map(_configures_tests, change.hunks))
    lines = [line for hunk in change.hunks for line in hunk.lines]
    if not any(map(is_test_path, paths)):
        return change.path.endswith(".rs") and any(map(_INLINE_TEST.match, lines))
    if any(line[0] == "+" and _SILENCES_OTHERS.search(line[1:]) for line in lines):
        return True
    if change.status == "added":
        # A package's __init__.py runs before the tests that are already in it.
        return change.path.endswith("__init__.py") and change.added > 0
    if change.status != "modified" or change.binary or change.new_mode:
        return True
    return any(_alters_tests(hunk, change.path) for hunk in change.hunks)


def _configures_tests(hunk: Hunk) -> bool:
    section = ""
    for line in hunk.lines:
        if _SECTION.match(line[1:]):
            section = line
        if line.startswith(CHANGED) and line[1:].strip() and _TEST_SETTING.search(section + line):
            return True
    return False


def _without_newline_fix(hunk: Hunk) -> list[str]:
    """The hunk's lines that are not blank. A last line that only gains its newline counts as context."""
    lines = list(hunk.lines)
    at = lines.index(NO_NEWLINE) if NO_NEWLINE in lines else 0
    if at and lines[at - 1][0] == "-" and lines[at + 1 : at + 2] == [f"+{lines[at - 1][1:]}"]:
        lines[at - 1 : at + 2] = [f" {lines[at - 1][1:]}"]
    return [line for line in lines if line != NO_NEWLINE and line[1:].strip()]


def _alters_tests(hunk: Hunk, path: str) -> bool:
    lines = _without_newline_fix(hunk)
    return any(line[0] == "-" for line in lines) or (is_code_path(path) and may_disable_test(lines))
