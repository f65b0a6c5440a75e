"""What does each bound that applies certify on Cora and Citeseer, for propagation, Poisson learning and SGC?"""

import boundlab as bl

POOLS = {"Cora": "cora", "Citeseer": "citeseer"}
LEARNERS = {"Propagation": bl.Harmonic(), "Poisson": bl.Poisson(), "SGC": bl.RidgeClassifier(bl.Propagated(hops=2))}
SIZES, SPLITS, DELTA = (80, 160, 320, 640, 1280), 300, 0.05
NAME = "citation_graphs"  # of the files that it writes, in the current folder


def compute() -> bl.Study:
    return bl.check(POOLS, LEARNERS, m=SIZES, delta=DELTA, splits=SPLITS)


if __name__ == "__main__":
    study = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(bl.plot(study, most=6), NAME + suffix, data=bl.reporting.plotted_data(study))
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")
