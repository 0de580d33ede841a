"""Linear algebra that skips a matrix's zeros, and still rounds as MuJoCo's dense routines do.

Adding zero changes no sum, so it is enough to keep every other term in MuJoCo's order. Indices are
unsigned, which spares numba's test for negative ones.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orch_common.values import Vector
from orch_sim.physics.native import inlined, inner

Indices = NDArray[np.uint32]
index = np.uint32

TINY = 1e-15  # MuJoCo's mjMINVAL


# numba takes seconds to compile NumPy's own forms of these three.
@inner
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inner
def equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
    same = True
    for at in range(len(first)):
        same &= first[at] == second[at]
    return same


@inner
def add_scaled(target: Vector, other: Vector, scale: float) -> None:
    for at in range(len(target)):
        target[at] += other[at] * scale


@inlined
def dot(first: Vector, second: Vector, size: int, start: int, stop: int) -> float:
    """Of the first `size` entries, where only those from `start` to `stop` can be other than zero.

    MuJoCo keeps four running sums, and adds the last `size % 4` terms apart.
    """
    whole = size & ~3
    a = b = c = d = rest = 0.0
    for block in range(start >> 2, (min(stop, whole) + 3) >> 2):
        at = 4 * block
        a += first[index(at)] * second[index(at)]
        b += first[index(at + 1)] * second[index(at + 1)]
        c += first[index(at + 2)] * second[index(at + 2)]
        d += first[index(at + 3)] * second[index(at + 3)]
    for at in range(whole, stop):
        rest += first[index(at)] * second[index(at)]
    return (a + c) + (b + d) + rest


@inner
def full_dot(first: Vector, second: Vector) -> float:
    return float(dot(first, second, len(first), 0, len(first)))


@inner
def find_spans(matrix: Vector) -> Indices:
    """For each row, where its entries other than zero start and stop."""
    rows, columns = matrix.shape
    spans = np.empty((rows, 2), np.uint32)
    for row in range(rows):
        start, stop = columns, 0
        for column in range(columns):
            used = matrix[row, column] != 0
            start = min(start, column if used else columns)
            stop = max(stop, column + 1 if used else 0)
        spans[row, 0], spans[row, 1] = min(start, stop), stop
    return spans


@inner
def multiply(matrix: Vector, spans: Indices, vector: Vector) -> Vector:
    product = np.empty(len(matrix))
    for row in range(len(matrix)):
        product[row] = dot(matrix[row], vector, len(vector), spans[row, 0], spans[row, 1])
    return product


@inner
def multiply_transposed(matrix: Vector, spans: Indices, vector: Vector, product: Vector) -> None:
    product.fill(0)
    for row in range(len(matrix)):
        for column in range(spans[row, 0], spans[row, 1]):
            product[index(column)] += matrix[row, index(column)] * vector[row]


@inlined
def add_square(row: Vector, span: Indices, weight: float, square: Vector, starts: Indices) -> None:
    """Adds the lower triangle of row' x weight x row, and moves the square's `starts` left."""
    for i in range(span[0], span[1]):
        scale = row[index(i)] * weight
        if scale != 0:
            starts[index(i)] = min(starts[index(i)], span[0])
            for j in range(span[0], i + 1):
                square[index(i), index(j)] += row[index(j)] * scale


@inner
def factorise(square: Vector, starts: Indices) -> None:
    """Cholesky's factor, in place of the lower triangle. A row's leading zeros stay zeros."""
    for i in range(len(square)):
        for j in range(starts[i], i):
            known = dot(square[i], square[j], j, max(starts[i], starts[j]), j)
            square[i, j] = (square[i, j] - known) * (1 / square[j, j])
        known = dot(square[i], square[i], i, starts[i], i)
        square[i, i] = math.sqrt(max(square[i, i] - known, TINY))


@inner
def solve(factor: Vector, starts: Indices, vector: Vector) -> None:
    """Replaces `vector` by x, where factor x factor' x x = vector."""
    size = len(vector)
    stops = np.empty(size, np.uint32)  # of each column's entries other than zero
    for i in range(size):
        for j in range(starts[i], i + 1):
            stops[index(j)] = i + 1
        vector[i] = (vector[i] - dot(factor[i], vector, i, starts[i], i)) / factor[i, i]
    for i in range(size - 1, -1, -1):
        left = vector[index(i)]
        for j in range(i + 1, stops[i]):
            left -= factor[index(j), index(i)] * vector[index(j)]
        vector[index(i)] = left / factor[index(i), index(i)]
