"""What does Eq. 61.1 certify on real data, for learners whose class the unlabeled pool fixes?"""

import boundlab as bl

LEARNERS = {
    "20 clusters": bl.ClusterThenLabel(clusters=20),
    "15 eigenvectors": bl.Eigenmap(bl.KNN(10), dimensions=15),
    "Linear SVM": bl.SVM(bl.Linear()),
}
BOUNDS = {"Eq. 61.1": "growth", "PAC-MDL": "pac_mdl"}
SIZES, SPLITS, DELTA = (50, 100, 200, 400, 800), 200, 0.05
NAME = "growth_on_real_data"  # of the files that it writes, in the current folder


def compute() -> bl.Study:
    digits = bl.load("digits")
    pool = bl.Pool((digits.X - digits.X.mean(axis=0)) / 16, digits.y % 2, name="parity of digits")
    return bl.check(pool, LEARNERS, m=SIZES, delta=DELTA, splits=SPLITS, bounds=BOUNDS).showing(route="class")


if __name__ == "__main__":
    study = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(bl.plot(study), NAME + suffix, data=bl.reporting.plotted_data(study))
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")
