"""A certificate with no hold-out: the exact bound for a member of a label-free class, plus the labels' disagreement."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.certification.budget import Budget, member_limits
from boundlab.certification.certificate import ALWAYS_ASSUMED, Certificate, asks_for_refit
from boundlab.certification.draws import key_of
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.finite import list_members
from boundlab.hypotheses.references.finders import Finder, ListedMembers, Prunings, finder_for
from boundlab.hypotheses.references.tree import ClusterTree, ReferenceLike, with_default_graph
from boundlab.learners.adapters import resolved_on
from boundlab.learners.prediction import predict
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.held_out import predicted_labels
from boundlab.pools.pool import Pool

_MAX_CLASSES = 10_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ClassCertificate(Certificate):
    """A `Certificate` through a reference class, with no hold-out.

    The reference is a member of the class, and `held_out` holds all the labeled rows, on which it was scored. The other
    attributes are those of `Certificate`.
    """

    n_classes: int
    length: float
    """The member's length in nats, which is ln G in a class of G equal members."""

    @property
    def route(self) -> str:
        return "reference"

    @property
    def assumptions(self) -> list[str]:
        tried = self.budget.tried
        return [
            self._uniform_draw("labeled", "rows of the pool"),
            f"There are at most {self.n_classes:,} classes. That number, the features, the graph and the reference "
            "class do not depend on which rows are labeled or on their labels. The certified labels may.",
            "No other reference class, graph or seed was tried on these labels. If some were, give their number as "
            "--tried (tried=). Trying learners costs nothing, if they share one graph."
            if tried == 1
            else f"At most {tried:,} reference classes were tried, all listed before these labels were seen.",
            *ALWAYS_ASSUMED,
        ]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"n_classes": self.n_classes, "length": self.length}

    def _score(self) -> str:
        return f"{self.held_out_errors:,} of {self.m:,} labeled rows wrong and a code length of {self.length:.3g} nats"

    def _randomness(self) -> str:
        return "the split" if self.seed is None else "the split and the order drawn for nodes that look alike"

    def _spending(self) -> str:
        shared = f" of {self.budget.tried:,} classes tried" if self.budget.tried > 1 else ""
        return f"delta = {self.delta:g}, shared among the members{shared} by their lengths ({self.budget.bound.name})"


def through_a_class(
    pool: Pool,
    rows: Array,
    budget: Budget,
    seed: int,
    *,
    reference: ReferenceLike,
    learner: LearnerLike | None = None,
    model: ArrayLike | str | None = None,
    n_classes: int | None = None,
) -> ClassCertificate:
    """Certify the learner's fit on the labeled `rows`, or else the `model`'s labels."""
    if not budget.bound.exact:
        raise InputError(f"A reference class is certified by the exact bound, not {budget.bound.name}. Omit bound.")
    n_classes = _stated_classes(pool, n_classes)
    test, m = np.delete(np.arange(pool.n), rows), len(rows)
    labels, predictor = _labels(pool, learner, model, rows, test, seed)
    if isinstance(reference, ClusterTree) and learner is not None:
        reference = with_default_graph(reference, resolved_on(pool, learner)[0].similarity())
    classes = _numbered(pool, labels[test], n_classes)
    finder, log_labelings = _finder(reference, pool, classes, n_classes, m=m, key=key_of(rows, seed))

    codes = np.zeros(pool.n, np.int32)
    code_of = {label: code for code, label in enumerate(classes)}
    codes[test] = [code_of[label] for label in labels[test].tolist()]
    found = {name: values[0] for name, values in finder(rows[None], pool.codes[rows][None], codes[None]).items()}
    lengths = np.broadcast_to(found.get("length", log_labelings), found["train_errors"].shape).astype(float)
    limits = member_limits(budget, found["train_errors"], lengths, m=m, u=len(test))
    best = int(np.argmin(limits + found["disagreements"]))
    return ClassCertificate(
        labels=labels,
        test=test,
        held_out=rows,
        held_out_errors=int(found["train_errors"][best]),
        reference_limit=int(limits[best]),
        disagreements=int(found["disagreements"][best]),
        budget=budget,
        predictor=predictor,
        reference=finder.name,
        seed=seed if isinstance(reference, ClusterTree) and reference.draws_an_order(pool) else None,
        ids=pool.ids,
        spellings=pool.spellings,
        n_classes=n_classes,
        length=float(lengths[best]),
    )


def _stated_classes(pool: Pool, n_classes: int | None) -> int:
    if n_classes is None:
        raise InputError(
            "A reference class needs the number of classes, as n_classes= (--n-classes). State it from what you knew "
            "before labeling: the training labels may miss a class, and counting theirs voids the certificate."
        )
    stated = checks.count("n_classes", n_classes, least=2)
    if not len(pool.classes) <= stated <= _MAX_CLASSES:
        raise InputError(
            f"n_classes must lie between the {len(pool.classes):,} classes that the labels show and {_MAX_CLASSES:,}, "
            f"got {stated:,}."
        )
    return stated


def _labels(
    pool: Pool, learner: LearnerLike | None, model: ArrayLike | str | None, rows: Array, test: Array, seed: int
) -> tuple[Array, str]:
    if model is not None and not asks_for_refit(model):
        return predicted_labels("model", model, pool.classes, pool.n, test), "the model given"
    if learner is None:
        raise InputError("A reference class certifies the labels of a learner, or those of model=. Give one of them.")
    fit = predict(pool, learner, train=rows, seed=seed)
    if fit.learner.regression:
        raise InputError(f"A reference class is for classifiers, and {fit.learner!r} is a regressor. Leave it out.")
    labels = fit.labels.copy()
    labels[rows] = pool.classes[pool.codes[rows]]
    return labels, f"{fit.learner!r} fitted on all labels"


def _numbered(pool: Pool, predicted: Array, n_classes: int) -> list[object]:
    """The classes by number. The prior treats all alike, so one that no training label shows takes any free number."""
    classes = list(dict.fromkeys([*pool.classes.tolist(), *predicted.tolist()]))
    if len(classes) > n_classes:
        raise InputError(f"The labels and the predictions hold {len(classes):,} classes, and n_classes is {n_classes}.")
    return classes


def _finder(
    reference: ReferenceLike, pool: Pool, classes: list[object], n_classes: int, *, m: int, key: int
) -> tuple[Finder, float]:
    """The finder; and ln G, if the members are equal."""
    if isinstance(reference, ClusterTree):
        return Prunings(reference.hierarchy(pool, seed=key), m=m, n_classes=n_classes), math.nan
    if isinstance(reference, ClusterLabelings):
        return finder_for(reference, pool, n_classes)[1], reference.log_labelings(n_classes)
    members = list_members(reference, pool)
    members.require_size(pool.n)
    if members.own_labels is not None:
        classes = list(dict.fromkeys([*classes, *members.own_labels.tolist()]))
    elif not members.members.n_labels == n_classes == len(pool.classes):
        raise InputError(
            f"The {members} predict {members.members.n_labels} classes, and which ones may not depend on the labels. "
            f"So n_classes ({n_classes:,}) and the classes that the labels show ({len(pool.classes):,}) must be as "
            "many. Use ClusterTree(), or a FiniteClass of labelings."
        )
    return ListedMembers(members, np.array(classes, dtype=object)), members.log_labelings()
