"""A straight-line LDLᵀ in the scalars of any tool."""

from collections.abc import Callable, Iterable, Sequence

from .energies import Scalar, Vector


class Factor:
    def __init__(self, matrix: Sequence[Vector], let: Callable[[Scalar], Scalar] = lambda value: value) -> None:
        """`let` gives an intermediate value a name."""
        self.let = let
        self.lower: dict[tuple[int, int], Scalar] = {}
        self.reciprocals: Vector = []
        for i, row in enumerate(matrix):
            unscaled: Vector = []
            for j in range(i + 1):
                unscaled.append(let(row[j] - sum(unscaled[k] * self.lower[j, k] for k in range(j))))
                if j < i:
                    self.lower[i, j] = let(unscaled[j] * self.reciprocals[j])
            self.reciprocals.append(let(1 / unscaled[i]))

    def solve(self, side: Iterable[Scalar]) -> Vector:
        x = list(side)
        for i in range(len(x)):
            x[i] = self.let(x[i] - sum(self.lower[i, k] * x[k] for k in range(i)))
        for i in reversed(range(len(x))):
            x[i] = self.let(x[i] * self.reciprocals[i] - sum(self.lower[k, i] * x[k] for k in range(i + 1, len(x))))
        return x

    def inverse(self) -> Vector:
        """By columns, with one triangle standing for both."""
        n = len(self.reciprocals)
        columns = [self.solve(int(i == j) for i in range(n)) for j in range(n)]
        return [columns[min(i, j)][max(i, j)] for j in range(n) for i in range(n)]
