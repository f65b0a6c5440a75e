"""`refute`: search for a pool on which a claimed bound fails, and confirm it exactly."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from boundlab.bounds.claim import Claim, as_bound, read_claim
from boundlab.bounds.custom import restated, under_conditions
from boundlab.bounds.formula import side_conditions
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.progress import progress_bar
from boundlab.core.vocabulary import Assumes, Target
from boundlab.learners.protocol import LearnerLike
from boundlab.refutation import results
from boundlab.refutation.results import Refutation

MAX_N, MAX_SPARSE_N, MAX_SMALL_N = 2000, 10**9, 12
# By whether the claim has a closed form, which is evaluated over arrays and not point by point.
_DEFAULT_MAX_N = {True: 100, False: 40}
_DEFAULT_SPARSE_N = {True: 10**6, False: 1000}
_FULL_LIMIT = {True: 600, False: 200}


def refute(
    claim: str | Bound | Callable[..., float],
    *,
    learner: LearnerLike | None = None,
    delta: float | None = None,
    where: str | Iterable[str] = (),
    max_n: int | None = None,
    n: int | None = None,
    m: int | None = None,
    form: str | None = None,
    target: str | None = None,
    assumes: str | None = None,
    sense: str | None = None,
    side: str | None = None,
    zero_one_only: bool = False,
    sparse_n: int | None = None,
    small_n: int = 8,
    keep: int = 100,
    seed: int = 0,
    progress: bool = False,
) -> Refutation:
    r"""Search for a pool on which a claimed bound fails, and confirm it exactly.

    Parameters
    ----------
    claim : str, Bound or callable
        A typed formula, a function of keywords, a `Bound` or a built-in bound's name.
    learner : learner, optional
        The classifier that the claim is about. Without one, a claim about a learner is taken to be for every learner.
    delta : float, optional
        Test a risk claim at this failure probability only. By default at every one, or on small graphs at five.
    where : str or iterable of str, optional
        Side conditions, such as ``"u >= m"``.
    max_n : int, optional
        Every 0/1 pool up to this size is searched. By default 100, or 40 for a claim without a closed form. It may be
        about 600 (200 without a closed form), or up to 2,000 if conditions exclude enough sizes. Small graphs
        are searched up to 10 points, and by default up to 7 for a learner of your own.
    n : int, optional
        Search pools of this size only, in place of `max_n`.
    m : int, optional
        Search this number of labeled points only.
    form : {"tail", "risk"}, optional
        Which form to test, of a bound that has both. By default the tail, unless `delta` or `target` is given or the
        claim is about a class.
    target : {"test", "pool", "one fewer"}, optional
        The risk that a risk claim limits. By default the bound's own, which for a formula or function is the test risk.
    assumes, sense, side : str, optional
        What the claim covers and how, as in `bound`, in place of what it says itself.
    zero_one_only : bool, optional
        Whether the claim is for the 0/1 loss only, so that no real-valued pool is searched.
    sparse_n : int, optional
        If no 0/1 pool up to `max_n` fails, a sparse grid goes on to this size, at most 1e9. By default 1e6, or 1000 for
        a claim without a closed form.
    small_n : int, optional
        Real-valued pools, and classes for a claim about a class, are searched up to this size, at most 12.
    keep : int, optional
        The most counterexamples that each family of pools lists.
    seed : int, optional
        Fixes the search of real-valued pools and classes.
    progress : bool, optional
        Whether to show a progress bar.

    Returns
    -------
    Refutation
        The counterexamples, a script that confirms the smallest, and the constant that would repair the claim. Finding
        none proves nothing beyond the pools searched.

    Notes
    -----
    A claim in `eps` bounds the tail :math:`\Pr(L_m - L_n \geq \varepsilon)` of the training mean less the pool mean.
    Any other bounds a risk with probability :math:`1 - \delta`. A counterexample's probability is computed in integers.
    A claim with a closed form is then evaluated in fractions and intervals. Any other is evaluated in floats, and must
    be exceeded by more than 1e-9. A claim about a learner, one in expectation and a lower bound are tested, in floats,
    on every labeling and split of small graphs.

    Examples
    --------
    >>> import boundlab as bl
    >>> result = bl.refute("exp(-2*m*n*eps^2/u)", max_n=20)
    >>> len(result.counterexamples), result.smallest
    (9, n = 2, m = 1, 1 error in the pool, eps = 1/2: probability 1/2 = 0.5 > 0.3679)
    """
    pinned = {
        name: checks.count(name, size, least) for name, size, least in (("n", n, 2), ("m", m, 1)) if size is not None
    }
    conditions = [
        *([where] if isinstance(where, str) else where or ()),
        *(f"{k} == {size}" for k, size in pinned.items()),
    ]
    delta = None if delta is None else checks.level("delta", delta)
    bound = as_bound(claim, target or "test")
    if learner is not None and assumes is None and bound.inferred:
        assumes = Assumes.LEARNER
    bound = restated(bound, assumes=assumes, sense=sense, side=side)
    if learner is not None and bound.assumes is not Assumes.LEARNER:
        raise InputError(
            f'{bound.name} is stated for the setting "{bound.assumes}". To test it as a claim about this learner, '
            'add assumes="learner" (--assumes).'
        )
    keep, seed = checks.count("keep", keep), checks.count("seed", seed, least=0)
    if n is not None and max_n is not None:
        raise InputError(
            f"Give n, to search one size, or max_n, to search all up to it; got n = {n} and max_n = {max_n}."
        )
    if bound.assumes is Assumes.LEARNER or not bound.limits_a_split:
        from boundlab.refutation.small_graphs import refute_on_small_graphs

        bound = under_conditions(bound, side_conditions(conditions))
        return refute_on_small_graphs(
            bound, learner, target=target, delta=delta, max_n=n or max_n, seed=seed, keep=keep
        )

    stated = read_claim(bound, delta=delta, where=conditions, form=form, target=target, zero_one_only=zero_one_only)
    closed = stated.formula is not None
    max_n = (
        _size("max_n", _DEFAULT_MAX_N[closed] if max_n is None else max_n, 2, MAX_N)
        if n is None
        else _size("n", n, 2, MAX_N)
    )
    sparse_n = _size("sparse_n", _DEFAULT_SPARSE_N[closed] if sparse_n is None else sparse_n, 0, MAX_SPARSE_N)
    small_n = min(max_n, _size("small_n", small_n, 0, MAX_SMALL_N))
    rng = np.random.default_rng(seed)
    cells = _cells_within_limit(stated, max_n)

    from boundlab.refutation import searches

    sizes = [size for total in range(2, max_n + 1) for size in searches.admitted(stated, total)]
    with progress_bar("0/1 pools", cells, progress) as advance:
        tally = searches.every_zero_one_pool(stated, sizes if stated.covers_single_members else [], keep, advance)
    allowed = "allowed " if stated.bound.conditions else ""
    done = [tally.summary(results.EXHAUSTIVE, f"every pool of 0/1 losses and every {allowed}m, up to n = {max_n}")]
    if not tally.found and n is None and stated.covers_single_members:
        tally = searches.sparse_zero_one_pools(stated, above=max_n, up_to=sparse_n, m=pinned.get("m"), keep=keep)
        done.append(tally.summary(results.SPARSE, f"some larger pools of 0/1 losses, up to n = {sparse_n:,}"))
    small = [size for size in sizes if sum(size) <= small_n]
    if not stated.bound.zero_one_only:
        tally = searches.real_valued_pools(stated, small, keep, rng)
        done.append(tally.summary(results.REAL_VALUED, f"some pools of losses in [0, 1], up to n = {small_n}"))
    if stated.about_classes:
        tally = searches.small_classes(stated, small, keep, rng)
        done.append(tally.summary(results.CLASSES, f"some classes of 2 to 16 predictors, up to n = {small_n}"))

    texts = tuple(condition.text for condition in stated.bound.conditions)
    if not any(search.pools for search in done):
        raise InputError(
            f"{stated.bound.name} claims nothing on any pool searched, with max_n = {max_n}: it is infinite, or its "
            f"conditions ({', '.join(texts) or 'none'}) never hold. Loosen them, or raise max_n."
        )
    return Refutation(
        claim=stated.bound.name,
        target=stated.target.value,
        conditions=texts,
        delta=stated.delta,
        max_n=max_n,
        reading=None if stated.target is Target.TAIL else bound.reading,
        formula=stated.formula.text if stated.formula else None,
        searches=tuple(search for search in done if search.pools),
    )


def _size(name: str, value: Any, least: int, most: int) -> int:
    size = checks.count(name, value, least)
    if size > most:
        advice = " The sparse grid (sparse_n) covers larger pools." if most == MAX_N else ""
        raise InputError(f"{name} must be at most {most:,}, got {size:.15g}.{advice}")
    return size


def _cells_within_limit(claim: Claim, max_n: int) -> int:
    """The outcomes that the exhaustive search will visit: about n^4 / 24, less those that conditions exclude."""
    m, u = (side + 1.0 for side in np.triu_indices(max_n - 1))
    u -= m - 1
    cells, limit = int(((m + 1) * (u + 1))[claim.admits(m, u)].sum()), _FULL_LIMIT[claim.formula is not None]
    if cells > (limit + 3) ** 4 / 24:
        raise InputError(
            f"Every 0/1 pool can be searched up to max_n = {limit} for this claim, got {max_n:,}, which has "
            f"{cells:.2g} outcomes. Fix a size with n or m, or leave larger pools to the sparse grid (sparse_n)."
        )
    return cells
