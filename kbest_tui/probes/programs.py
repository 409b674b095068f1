"""Reads candidates as Python programs, and finds the function that they are meant to provide."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

_FENCED = re.compile(
    r"^[ \t]*```+[ \t]*(?:python3?|py)?[ \t]*\r?\n(.*?)(?:^[ \t]*```|\Z)", re.M | re.S | re.I
)
_TOP_LEVEL = re.compile(r"[^\s)\]}]")
_MOST_CUTS = 20
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class Program(NamedTuple):
    """Python source that parses, and its syntax tree."""

    source: str
    tree: ast.Module


class Function(NamedTuple):
    """A function that a program offers."""

    callee: str
    """What a call of it starts with: `area`, or for a method, `Solution().area`."""
    node: ast.FunctionDef

    @property
    def parameters(self) -> list[ast.arg]:
        """The positional parameters that a call must give."""
        arguments = self.node.args
        positional = [p for p in (*arguments.posonlyargs, *arguments.args) if p.arg not in ("self", "cls")]
        return positional[: len(positional) - len(arguments.defaults)] or positional


def parse(source: str) -> ast.Module:
    """Parse outside text in silence. Every failure is a SyntaxError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


def read_brief(brief: str) -> Program | None:
    """The code of a brief that is Python, or that holds some in a fence."""
    for code in (brief, *_FENCED.findall(brief)):
        code = _with_plain_line_ends(code)
        for source in (code, f"{code.rstrip()} ..."):  # It may stop at a function's first line.
            try:
                tree = parse(source)
            except SyntaxError:
                continue
            if any(isinstance(statement, _DEFINITIONS) for statement in tree.body):
                return Program(code, tree)
    return None


def read_candidate(text: str, brief: Program | None) -> Program | None:
    """The candidate as a program, after the brief's code if there is any. None if it is not Python."""
    blocks = _FENCED.findall(text)
    defining = "\n".join(
        dedent(block) for block in blocks if re.search(r"^\s*(def|class|import) ", block, re.M)
    )
    for code in map(_with_plain_line_ends, filter(None, (text, defining, *blocks[:1]))):
        if brief:
            joint = "\n" if code.startswith(("def ", "  ", "\t")) and not brief.source.endswith("\n") else ""
            start = brief.source + joint
            if program := _longest_program(start + code, len(start) + len(code) - len(code.lstrip())):
                return program
        if (program := _longest_program(dedent(code), 0)) and _defines_something(program):
            return program
    return None


def _defines_something(program: Program) -> bool:
    return any(isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign) for node in program.tree.body)


def _with_plain_line_ends(code: str) -> str:
    return code.replace("\r\n", "\n").replace("\r", "\n")


def _longest_program(source: str, least: int) -> Program | None:
    """The source up to its first broken top-level statement, if that is more than `least` characters.

    Models run on past their answer, and are cut off partway through something else.
    """
    for _ in range(_MOST_CUTS):
        if len(source.rstrip()) <= least:
            break
        try:
            return Program(source, parse(source))
        except SyntaxError as error:
            lines = source.rstrip().split("\n")[: error.lineno]
            starts = [number for number, line in enumerate(lines) if _TOP_LEVEL.match(line)]
            source = "".join(f"{line}\n" for line in lines[: max(starts, default=0)])
    return None


def functions_of(program: Program) -> Iterator[Function]:
    """The top-level functions, and the public methods of classes that take no arguments."""
    for statement in program.tree.body:
        if isinstance(statement, ast.FunctionDef):
            yield Function(statement.name, statement)
        elif isinstance(statement, ast.ClassDef) and not statement.bases:
            methods = [node for node in statement.body if isinstance(node, ast.FunctionDef)]
            if not any(method.name == "__init__" and method.args.args[1:] for method in methods):
                public = (method for method in methods if not method.name.startswith("_"))
                yield from (Function(f"{statement.name}().{method.name}", method) for method in public)


def main_function(brief_text: str, brief: Program | None, programs: Sequence[Program]) -> Function | None:
    """The function that the task is about.

    That is the last one in the brief's code. Failing that, it is the one that most candidates offer,
    with preference for those that the brief names.
    """
    if brief and (declared := list(functions_of(brief))):
        return declared[-1]
    named = [f for p in programs for f in functions_of(p) if f.parameters and _mentions(brief_text, f)]
    outermost = [function for program in programs for function in _outermost(program)]
    offered = [function for function in outermost if function in named] or named or outermost
    counts = Counter((function.callee, len(function.parameters)) for function in offered)
    return max(
        offered,
        key=lambda f: (counts[f.callee, len(f.parameters)], sum(bool(p.annotation) for p in f.parameters)),
        default=None,
    )


def runnable(program: Program, main: Function | None, brief_text: str) -> str:
    """The program's source without its own trials of the main function, which might fail or never end."""
    if main is None:
        return program.source
    lines = program.source.split("\n")
    for statement in program.tree.body:
        own_line = statement.col_offset == 0 and ";" not in lines[statement.lineno - 1]
        if own_line and _is_trial(statement, main.node.name):
            for number in range(statement.lineno - 1, statement.end_lineno or 0):
                lines[number] = ""
    source = "\n".join(lines).rstrip()
    # Where the brief gives no name, each candidate chooses its own.
    if main.callee.isidentifier() and not _mentions(brief_text, main):
        outermost = _outermost(program)
        if len(outermost) == 1 and all(f.callee != main.callee for f in functions_of(program)):
            source += f"\n{main.callee} = {outermost[0].callee}"
    return source


def _mentions(text: str, function: Function) -> bool:
    """Whether the text uses the function's name as code, and not as an everyday word."""
    name = function.node.name
    after = r"\b" if "_" in name or not name.islower() else r"[(`'\"]"
    return bool(re.search(rf"\b{re.escape(name)}{after}", text))


def _outermost(program: Program) -> list[Function]:
    """The functions with parameters that no other such function uses."""
    functions = [function for function in functions_of(program) if function.parameters]
    used = {name for function in functions for name in _names_in(function.node) - {function.node.name}}
    return [function for function in functions if function.node.name not in used]


def _is_trial(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, _DEFINITIONS):
        return False
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    rebinds = any(node.id == name and isinstance(node.ctx, ast.Store) for node in names)
    defines = any(isinstance(node, ast.FunctionDef) and node.name == name for node in ast.walk(statement))
    return isinstance(statement, ast.Assert) or (name in _names_in(statement) and not (rebinds or defines))


def _names_in(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    return {n.id for n in nodes if isinstance(n, ast.Name)} | {
        n.attr for n in nodes if isinstance(n, ast.Attribute)
    }
