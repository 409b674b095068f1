"""The little linear algebra that fitting strengths needs, on lists of floats."""

from collections.abc import Sequence
from math import sqrt
from operator import mul

Vector = list[float]
Matrix = list[Vector]


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    """Return the inner product over the length of the shorter vector."""
    total: float = sum(map(mul, left, right))
    return total


def diagonal(values: Sequence[float]) -> Matrix:
    """Return the square matrix with these values on its diagonal."""
    matrix = [[0.0] * len(values) for _ in values]
    for place, value in enumerate(values):
        matrix[place][place] = value
    return matrix


class Cholesky:
    """A factored positive definite matrix, which solves equations in it."""

    def __init__(self, matrix: Matrix) -> None:
        self._rows: Matrix = []
        for place, given in enumerate(matrix):
            row = _substitute(self._rows, given)
            row.append(sqrt(given[place] - dot(row, row)))
            self._rows.append(row)
        # The transpose, with both axes reversed, is lower triangular too.
        backwards = self._rows[::-1]
        last = len(matrix) - 1
        self._reversed = [[row[last - n] for row in backwards[: n + 1]] for n in range(len(matrix))]

    def solve(self, target: Sequence[float]) -> Vector:
        """Return the vector that the matrix maps to `target`."""
        halfway = _substitute(self._rows, target)
        return _substitute(self._reversed, halfway[::-1])[::-1]


def _substitute(lower: Matrix, target: Sequence[float]) -> Vector:
    """Solve a lower triangular system, whose rows end at the diagonal."""
    solved: Vector = []
    for row, value in zip(lower, target, strict=False):
        solved.append((value - dot(row, solved)) / row[-1])
    return solved
