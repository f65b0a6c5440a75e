"""The page of the API that says what each type alias in a public signature stands for."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

import boundlab as bl

INTRODUCTION = """Type aliases
============

.. currentmodule:: boundlab

Signatures use these names for the kinds of value that an argument may be. An editor shows them, and so does ``help``.
For annotations of your own, the package exports {public}."""

MEANINGS = {
    "Array": "A NumPy array.",
    "Blocks": "A function from the numbers of some rows and columns of a Gram matrix to that block.",
    "BoundEntry": 'A bound, perhaps with arguments of its own, as in ``("pac_bayes", {"divergence": "dstar"})``.',
    "BoundLike": "A name from the catalog, a number in the sources, a typed formula, or a bound.",
    "BoundsLike": "One bound or several. The keys of a dict are their labels.",
    "ClassLike": 'A hypothesis class, or the name of one, such as ``"stumps"``.',
    "Folder": "The folder of a stored run.",
    "KernelLike": "A kernel, or a function of two matrices of rows, or of two rows.",
    "LearnerLike": "A learner of boundlab's, an object with a ``prepare`` method (``Preparable``), a scikit-learn "
    "classifier or regressor (``Estimator``), or a function. See :doc:`/extending`.",
    "Learners": "One learner or several. The keys of a dict are their labels.",
    "LeftOut": "A function from a split's rows and targets to their leave-one-out scores, with their rounding.",
    "Matrix": "A dense or sparse matrix.",
    "Measured": "What a report measured, split by split, for each route, predictor and target.",
    "MemberSums": "A class's members in blocks: the index of a block's first member, and its (members, splits) sums.",
    "PoolLike": 'A pool, or what :func:`load` takes, such as ``"digits"``.',
    "Pools": "One pool or several. The keys of a dict are their labels.",
    "ReferenceLike": "A class whose members stand in for a fit. See :doc:`/references`.",
    "RowsLike": "Row indices, a mask, or the name of one of a pool's splits.",
    "Sizes": "The numbers of labeled points. A dict has those of each pool.",
    "SplitsLike": 'A count, ``"all"``, the name of a split of the pool, or a (splits, m) array of row indices.',
    "Swept": 'A number, a list of numbers, or a range ``"FIRST:LAST[:POINTS]"``.',
    "Tabular": "What :func:`table` can write.",
    "Value": "An argument or a value of a bound.",
}


def definitions() -> dict[str, str]:
    """The right side of each alias, as the source has it. At run time `ArrayLike` alone fills five lines."""
    source = "".join(path.read_text(encoding="utf-8") for path in sorted(Path(bl.__file__).parent.rglob("*.py")))
    return dict(re.findall(r"^(\w+): TypeAlias = (.*?)(?:  #.*)?$", source, re.MULTILINE))


def annotations(value: object) -> list[ast.expr]:
    """Those of a function, or of a class's public fields and methods, as the source has them."""
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
    found = []
    for node in tree.body if isinstance(tree, ast.ClassDef) else [tree]:
        if isinstance(node, ast.AnnAssign):
            found.append(node.annotation)
        elif isinstance(node, ast.FunctionDef) and not re.match(r"_[a-z]", node.name):
            found += [node.returns, *(each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg))]
    return [annotation for annotation in found if annotation]


def page(public: list[object]) -> str:
    """An entry for each alias that the public functions and classes name, directly or through another alias."""
    known = definitions()
    ours = [value for value in public if inspect.isfunction(value) or inspect.isclass(value)]
    texts = [ast.unparse(annotation) for value in ours for annotation in annotations(value)]
    entries = {}
    while texts:
        for name in set(re.findall(r"\w+", texts.pop())) & known.keys() - entries.keys():
            entries[name] = f".. py:type:: {name}\n   :canonical: {known[name]}\n\n   {MEANINGS[name]}"
            texts.append(known[name])
    exported = ", ".join(f"``{name}``" for name in sorted(entries) if name in bl.__all__)
    return "\n\n".join([INTRODUCTION.format(public=exported), *(entries[name] for name in sorted(entries))]) + "\n"
