"""What the symbolic checks share."""

from typing import Any

import sympy

from boundlab.auditing.findings import Outcome


def vanishes(difference: Any, what: str) -> Outcome:
    """Whether an expression, or every entry of a matrix or list, simplifies to zero."""
    entries = [difference] if isinstance(difference, sympy.Expr) and not difference.is_Matrix else list(difference)
    left = [rest for entry in entries if (rest := sympy.cancel(entry)) != 0 and (rest := sympy.simplify(rest)) != 0]
    return not left, f"{what}: the difference simplifies to {str(left[0])[:80] if left else 0}."


def nonnegative(expression: Any) -> bool:
    """Whether it factors into terms that the symbols' assumptions show to be at least zero."""
    return bool(sympy.factor(sympy.expand(expression)).is_nonnegative)


def general_graph(n: int) -> tuple[Any, Any]:
    """W and D of the complete graph on n points, with a positive symbol for each weight."""
    W = sympy.Matrix(n, n, lambda i, j: sympy.Symbol(f"w{min(i, j)}{max(i, j)}", positive=True) if i != j else 0)
    return W, sympy.diag(*(sum(W.row(i)) for i in range(n)))
