"""The words in which a bound states its claim."""

from enum import StrEnum


class Word(StrEnum):
    """One of a fixed set of words. It equals its text, and prints as that in a list too."""

    def __repr__(self) -> str:
        return repr(self.value)


class Target(Word):
    """What a bound is about. In a simulation, the value names a column of the run."""

    TEST_RISK = "test_risk"
    POOL_RISK = "pool_risk"
    SUP_GAP = "sup_gap"
    EXCESS_RISK = "excess_risk"
    POPULATION_RISK = "population_risk"
    FIXED_POINT = "fixed_point"
    TAIL = "tail_probability"
    SUP_POOL_GAP = "sup_pool_gap"  # sup (L_n - L_m), against which a whole class tests a bound on the pool risk

    @property
    def words(self) -> str:
        return self.replace("_", " ")


class Status(Word):
    """How far a bound can be trusted. A rate has a constant that nobody has published."""

    PROVED = "proved"
    CONJECTURED = "conjectured"
    REFUTED = "refuted"
    RATE = "rate"


class Assumes(Word):
    """The kind of predictor that a bound covers, which decides how it can meet a learner."""

    FIXED_PREDICTOR = "fixed predictor"
    FINITE_CLASS = "finite class"
    REALIZABLE_CLASS = "realizable class"
    BOUNDED_CLASS = "bounded class"
    BERNSTEIN_CLASS = "Bernstein class"
    KERNEL_BALL = "kernel ball"
    POSTERIOR = "posterior"
    COMPRESSION = "compression scheme"
    CLUSTERING = "clustering"
    LINEAR_SCORES = "linear scores"
    KERNEL_SCORES = "kernel scores"
    INDEPENDENT_SAMPLE = "independent sample"
    WORST_POOL = "worst pool"
