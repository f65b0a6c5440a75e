"""The words in which a bound states its claim."""

from enum import StrEnum


class Word(StrEnum):
    """One of a fixed set of words. It equals its text, and prints as that in a list too."""

    def __repr__(self) -> str:
        return repr(self.value)


class Target(Word):
    """What a bound is about.

    A member equals its text. In a simulation, that text names a column of the run.
    """

    TEST_RISK = "test_risk"
    """The mean loss on the u test points."""
    POOL_RISK = "pool_risk"
    """The mean loss on all n points."""
    SUP_GAP = "sup_gap"
    """The largest test risk less training risk in a class."""
    EXCESS_RISK = "excess_risk"
    """The test risk less the least test risk in the class."""
    POPULATION_RISK = "population_risk"
    """The expected loss on a new point from the same distribution."""
    FIXED_POINT = "fixed_point"
    """The fixed point of a complexity, which is no risk."""
    TAIL = "tail_probability"
    """The probability that the training mean exceeds the pool mean by `eps` or more."""
    SUP_POOL_GAP = "sup_pool_gap"
    """The largest pool risk less training risk in a class, against which a whole class tests a bound on the pool risk.
    """
    ONE_FEWER = "risk_with_one_label_fewer"
    """The test risk of the learner when it has m - 1 labels, whose mean is that of `loo_risk`."""

    @property
    def least(self) -> float:
        """The least that it can be, for losses in [0, 1]."""
        return -1.0 if self in (Target.SUP_GAP, Target.SUP_POOL_GAP) else 0.0

    @property
    def words(self) -> str:
        """Its text with spaces, such as "test risk"."""
        return self.replace("_", " ")


class Status(Word):
    """How far a bound can be trusted. A member equals its text."""

    PROVED = "proved"
    """It is a theorem, with explicit constants."""
    CONJECTURED = "conjectured"
    """It is claimed without a proof. A user's own bound has this status, unless it is a rate."""
    REFUTED = "refuted"
    """It is known to be false."""
    RATE = "rate"
    """It has a constant that nobody has published."""


class Subject(Word):
    """What a claim is about. A member equals its text."""

    PREDICTOR = "predictor"
    """One predictor, fixed before the split."""
    CLASS = "class"
    """Every member of a class at once."""
    LEARNER = "learner"
    """What one learner, or any of some kind, makes of its labels."""


class Assumes(Word):
    """The kind of predictor that a bound covers, which decides how it can meet a learner.

    A member equals its text, such as "fixed predictor".
    """

    FIXED_PREDICTOR = "fixed predictor"
    """One predictor, fixed before the split."""
    FINITE_CLASS = "finite class"
    """Every member of a class with finitely many labelings of the pool."""
    REALIZABLE_CLASS = "realizable class"
    """A class in which one member has every label right."""
    BOUNDED_CLASS = "bounded class"
    """A class of bounded functions."""
    BERNSTEIN_CLASS = "Bernstein class"
    """A class whose excess losses have a finite `bernstein_constant`."""
    LEARNER = "learner"
    """A learner's fit on all m labels. The training risk is that fit's own."""
    KERNEL_BALL = "kernel ball"
    """Least squares over an RKHS ball."""
    POSTERIOR = "posterior"
    """A distribution over predictors, as in PAC-Bayes."""
    COMPRESSION = "compression scheme"
    """A labeling that a few of the labeled points rebuild. Its text is "compression scheme"."""
    CLUSTERING = "clustering"
    """A labeling that is constant on each of some clusters."""
    LINEAR_SCORES = "linear scores"
    """Scores that are a fixed matrix times the labels."""
    KERNEL_SCORES = "kernel scores"
    """Scores in an RKHS that the unlabeled pool fixes."""
    INDEPENDENT_SAMPLE = "independent sample"
    """Points drawn independently from a distribution, as in inductive learning."""
    WORST_POOL = "worst pool"
    """The pool that is hardest for a learner, as in a minimax lower bound."""

    @property
    def subject(self) -> Subject:
        """What a claim with this assumption is about."""
        if self is Assumes.FIXED_PREDICTOR:
            return Subject.PREDICTOR
        of_a_learner = Assumes.LEARNER, Assumes.KERNEL_BALL, Assumes.WORST_POOL
        return Subject.LEARNER if self in of_a_learner else Subject.CLASS
