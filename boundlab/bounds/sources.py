"""The works that bounds cite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A work that a bound cites."""

    key: str
    """For BibTeX."""
    authors: tuple[str, ...]
    title: str
    venue: str
    year: int | None = None
    volume: int | None = None
    number: int | None = None
    pages: tuple[int, int] | None = None

    def __str__(self) -> str:
        place = self.venue
        if self.volume:
            place += f" {self.volume}"
        if self.number:
            place += f"({self.number})"
        if self.pages:
            place += f":{self.pages[0]}-{self.pages[1]}"
        parts = [", ".join(self.authors), self.title, place, str(self.year or "")]
        return ". ".join(filter(None, parts)) + "."


CHAPTER = Source(
    "ada-chapter61",
    (),
    "Advanced Data Analysis, chapter 61: Transductive Learning",
    "advanced-data-analysis.netlify.app/058-transductive-learning.html",
)
VAPNIK_1998 = Source("vapnik1998", ("Vladimir Vapnik",), "Statistical Learning Theory", "Wiley", 1998)
STLC = Source(
    "yang2026stlc",
    ("Yingzhen Yang",),
    "Even Sharper Bounds for Transductive Learning and Its Applications",
    "arXiv:2609.28459v2",
    2026,
)
HOEFFDING = Source(
    "hoeffding1963",
    ("Wassily Hoeffding",),
    "Probability Inequalities for Sums of Bounded Random Variables",
    "Journal of the American Statistical Association",
    1963,
)
SERFLING = Source(
    "serfling1974",
    ("Robert J. Serfling",),
    "Probability Inequalities for the Sum in Sampling without Replacement",
    "The Annals of Statistics",
    1974,
)
BARDENET_MAILLARD = Source(
    "bardenet2015",
    ("Rémi Bardenet", "Odalric-Ambrym Maillard"),
    "Concentration Inequalities for Sampling without Replacement",
    "Bernoulli",
    2015,
    volume=21,
    number=3,
    pages=(1361, 1385),
)
LEBOEUF = Source(
    "leboeuf2021",
    ("Jean-Samuel Leboeuf", "Frédéric LeBlanc", "Mario Marchand"),
    "Improving Generalization Bounds for VC Classes Using the Hypergeometric Tail Inversion",
    "arXiv:2111.00062",
    2021,
)
DERBEKO = Source(
    "derbeko2004",
    ("Philip Derbeko", "Ran El-Yaniv", "Ron Meir"),
    "Explicit Learning Curves for Transduction and Application to Clustering and Compression Algorithms",
    "Journal of Artificial Intelligence Research",
    2004,
)
TBK = Source(
    "tolstikhin2014",
    ("Ilya Tolstikhin", "Gilles Blanchard", "Marius Kloft"),
    "Localized Complexities for Transductive Learning",
    "Conference on Learning Theory",
    2014,
)
