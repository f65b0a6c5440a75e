"""What a bound is called: in a terminal, in a paper, and when it is looked up."""

from boundlab.core.text import Rounding
from boundlab.core.vocabulary import Status

# Authors and a year are given only where the constants are theirs. What was derived here is named by its method.
DISPLAY_NAMES = {
    "bernstein_serfling": "Bernstein-Serfling",
    "betting": "Betting",
    "clustering": "Clustering",
    "compression": "Compression",
    "empirical_bernstein_serfling": "Empirical Bernstein-Serfling",
    "growth": "Growth function",
    "growth_rate": "Growth function rate",
    "hoeffding": "Hoeffding (1963)",
    "hoeffding_fpc": "Hoeffding-FPC (refuted)",
    "hoeffding_kl": "Hoeffding (1963), kl",
    "hoeffding_serfling": "Hoeffding-Serfling",
    "hypergeometric": "Hypergeometric",
    "inductive_hypergeometric": "Leboeuf et al. (2021)",
    "kernel_fixed_point": "STLC kernel fixed point",
    "majority_vote": "Bégin et al. (2014), vote",
    "minimax_lower": "Minimax lower bound",
    "pac_bayes": "Bégin et al. (2014)",
    "pac_bayes_derbeko": "Derbeko et al. (2004), repaired",
    "pac_bayes_dstar": "Bégin et al. (2014), D*",
    "pac_bayes_explicit": "Bégin et al. (2014), explicit",
    "pac_mdl": "PAC-MDL",
    "rademacher": "Rademacher",
    "rademacher_margin": "Rademacher, margin",
    "rademacher_spectral": "Rademacher, spectral",
    "realizable_vc": "Realizable VC",
    "realizable_vc_mean": "Realizable VC, mean",
    "serfling": "Serfling (1974)",
    "stability": "Stability",
    "stlc_concentration": "STLC concentration",
    "stlc_concentration_losses": "STLC concentration, for losses",
    "stlc_concentration_sharper": "STLC concentration, sharper",
    "stlc_excess": "STLC excess risk",
    "stlc_kernel": "STLC kernel",
    "stlc_kernel_rate": "STLC kernel rate",
    "stlc_kernel_sharper": "STLC kernel, sharper",
    "stlc_localized": "STLC localized",
    "stlc_localized_sharper": "STLC localized, sharper",
    "stlc_realizable": "STLC realizable",
    "stlc_realizable_sharper": "STLC realizable, sharper",
    "stlc_vc": "STLC VC",
    "stlc_vc_rate": "STLC VC rate",
    "stlc_vc_sharper": "STLC VC, sharper",
    "tbk_excess": "Tolstikhin et al. (2014), Cor. 13",
    "tbk_excess_talagrand": "Tolstikhin et al. (2014), Cor. 14",
    "tbk_kernel_rate": "Tolstikhin et al. (2014), kernel rate",
    "tbk_subgaussian": "Tolstikhin et al. (2014), Thm. 1",
    "tbk_talagrand": "Tolstikhin et al. (2014), Thm. 2",
    "tbk_uniform": "Tolstikhin et al. (2014), Thm. 6",
    "tlc_concentration": "TLC concentration",
    "tlc_excess_rate": "TLC excess risk rate",
    "vapnik": "Vapnik (1982)",
    "vapnik_relative": "Vapnik (1982), relative",
    "vc_ghost": "STLC VC, ghost sample",
    "vc_relative": "Relative VC, ghost sample",
}

# The bounds that a short report names however loose they are, each with what readers know it as.
WELL_KNOWN = {
    "hypergeometric": "exact",
    "hoeffding_serfling": "",
    "growth": "Eq. 61.1",
    "vc_ghost": "STLC V.1, ours",
    "stlc_vc": "STLC V.1, paper",
    "stlc_kernel_sharper": "ours",
    "stlc_kernel": "",
}


def default_label(name: str, settings: str, *, builtin: bool) -> str:
    title = DISPLAY_NAMES.get(name, name) if builtin else name
    return title + settings.replace(":", ", ").replace("=", " = ")


class Named:
    """A bound, or a row about one. `label` is for papers and `key` for terminals."""

    name: str
    label: str
    labeled: bool  # the label is the user's
    settings: str  # the arguments that it was paired with, as in ":divergence=dstar"
    builtin: bool
    status: Status
    side: str
    sense: str

    @property
    def key(self) -> str:
        """What tells it from the bounds beside it: the user's label, or else what one types for it."""
        return self.label if self.labeled else self.name + self.settings

    @property
    def well_known(self) -> bool:
        """Whether it is one of the built-in bounds that readers look for first."""
        return self.builtin and self.name in WELL_KNOWN

    @property
    def limits_a_split(self) -> bool:
        """Whether it is an upper bound that holds with high probability, as most are."""
        return (self.side, self.sense) == ("upper", "probability")

    @property
    def sign(self) -> int:
        """What its truth and its value are multiplied by, to make it an upper bound."""
        return 1 if self.side == "upper" else -1

    @property
    def rounding(self) -> Rounding:
        """The direction in which its value can be rounded and still hold."""
        return Rounding.UP if self.side == "upper" else Rounding.DOWN

    @property
    def other_claims(self) -> list[str]:
        """How its claim differs from that, in a word or two each."""
        return ["lower bound"] * (self.side == "lower") + ["in expectation"] * (self.sense == "expectation")

    @property
    def is_users(self) -> bool:
        """Whether the user wrote it, or gave it a label or arguments."""
        return not self.builtin or self.key != self.name

    @property
    def may_be_best(self) -> bool:
        """Whether a table may set it in bold, as long as nothing is found against it: it is proved, or the user's."""
        return self.status is Status.PROVED or (self.status is Status.CONJECTURED and not self.builtin)

    def marked(self, *remarks: str, paper: bool = False) -> str:
        """Give the key, or with `paper` the label, and in parentheses the status and the remarks.

        A proved bound gets no status. Nor does a label that the user gave, unless the bound is known to be false.
        """
        text = self.label if paper else self.key
        silent = self.status is Status.PROVED or (self.labeled and self.status is not Status.REFUTED)
        said = (paper and self.builtin) or self.labeled
        if not silent and not (said and self.status.value in text):
            remarks = (self.status.value, *remarks)
        return text + f" ({', '.join(remarks)})" if remarks else text
