"""How far above the measured test risk do hold-out bounds lie, for propagation, spreading and a TSVM on real data?"""

import numpy as np

import boundlab as bl

POOLS = {"digits 3 and 8": bl.load("digits").keep_classes(3, 8), "breast cancer": bl.load("breast-cancer")}
LEARNERS = {
    "Propagation": bl.Harmonic(bl.KNN(10)),
    "Spreading": bl.Spreading(bl.KNN(10), alpha=0.9),
    "TSVM": bl.TSVM(bl.Linear()),
}
BOUNDS = ["hoeffding", "serfling", "hypergeometric"]
SIZES, SPLITS, DELTA = (25, 50, 100, 200), 500, 0.05
NAME = "bounds_on_real_data"  # of the files that it writes, in the current folder


def standardized(pool: bl.Pool) -> bl.Pool:
    """Each feature centered and scaled alike, to a mean squared norm of 1. No label is used."""
    X = pool.X[:, pool.X.std(axis=0) > 0]
    return bl.Pool((X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(X.shape[1]), pool.y)


def compute() -> bl.Study:
    pools = {name: standardized(pool) for name, pool in POOLS.items()}
    return bl.check(pools, LEARNERS, m=SIZES, delta=DELTA, splits=SPLITS, bounds=BOUNDS).showing(route="hold-out")


if __name__ == "__main__":
    study = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(bl.plot(study), NAME + suffix, data=bl.reporting.plotted_data(study))
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")
