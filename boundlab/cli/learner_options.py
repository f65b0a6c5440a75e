"""How every command names a kernel, a graph and a learner."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import flag, numbers_or_word
from boundlab.cli.user_files import defined, learner_named, names_a_file, short_names

_KERNELS = {
    "linear": "Linear",
    "rbf": "RBF",
    "polynomial": "Polynomial",
    "cosine": "Cosine",
    "diffusion": "Diffusion",
    "propagated": "Propagated",
}
_LEARNERS = {
    "harmonic": "Harmonic",
    "spreading": "Spreading",
    "poisson": "Poisson",
    "ridge": "RidgeClassifier",
    "tsvm": "TSVM",
    "svm": "SVM",
    "1nn": "NearestNeighbor",
    "cluster": "ClusterThenLabel",
    "eigenmap": "Eigenmap",
    "erm": "ERM",
    "kernel-erm": "KernelERM",
    "kernel-ridge": "KernelRidge",
}


@dataclass(frozen=True)
class KernelOptions:
    kernel: Annotated[str | None, f"One of {', '.join(_KERNELS)}; or file.py:name."] = None
    sigma: Annotated[float | None, "Use an RBF kernel or graph with this bandwidth."] = None
    knn: Annotated[int | None, "Use the graph of this many nearest neighbors."] = None
    degree: Annotated[int | None, "Use a polynomial kernel of this degree."] = None
    hops: Annotated[int | None, "Use the kernel of features averaged over this many hops."] = None

    def similarity(self) -> Any:
        from boundlab.core.checks import choice

        if self.hops is not None or self.kernel == "propagated":
            return self._propagated()
        implied = {"rbf": self.sigma, "knn": self.knn, "polynomial": self.degree}
        asked = {name: value for name, value in implied.items() if value is not None}
        named = self.kernel
        if named and not names_a_file(named):
            choice("--kernel", named, _KERNELS)
        if len(asked) > 1 or (named and asked and named not in (*asked, "diffusion")):
            raise bl.InputError("--kernel, --sigma, --knn and --degree name different similarities. Give one.")
        if named and names_a_file(named):
            return defined(named)
        built = [getattr(bl, _KERNELS.get(name, "KNN"))(value) for name, value in asked.items()]
        if named and named not in asked:  # a diffusion kernel is built on the graph that the other options name
            return getattr(bl, _KERNELS[named])(*built)
        return built[0] if built else None

    def _propagated(self) -> Any:
        """The features move along the graph that the other options name."""
        if self.kernel not in (None, "propagated"):
            raise bl.InputError(f"--hops is for the propagated kernel, got --kernel {self.kernel}. Give one.")
        graph = KernelOptions(sigma=self.sigma, knn=self.knn, degree=self.degree).similarity()
        return bl.Propagated(bl.Propagated.hops if self.hops is None else self.hops, graph=graph)


@dataclass(frozen=True)
class LearnerOptions(KernelOptions):
    learner: Annotated[str, f"One of {', '.join(_LEARNERS)}; or file.py:name."] = "harmonic"
    alpha: Annotated[float | None, "spreading: the weight of the graph.  [default: 0.8]"] = None
    class_mass: Annotated[str | None, "harmonic: normalize to 'labeled' or to shares such as 0.9,0.1."] = None
    C: Annotated[float | None, "tsvm, svm: the cost of a training error.  [default: 1]"] = None
    C_star: Annotated[float | None, "tsvm: the cost on test points.  [default: 1]"] = None
    positive_fraction: Annotated[
        str | None, "tsvm: a share of the test points, 'labeled' or 'none'.  [default: labeled]"
    ] = None
    clusters: Annotated[int | None, "cluster: how many.  [default: 10]"] = None
    dimensions: Annotated[int | None, "eigenmap: how many eigenvectors.  [default: 3]"] = None
    hypotheses: Annotated[str | None, "erm: thresholds, intervals, stumps or half-planes.  [default: stumps]"] = None
    radius: Annotated[float | None, "kernel-erm: the radius of the RKHS ball.  [default: 1]"] = None
    ridge: Annotated[float | None, "ridge, kernel-ridge: added to the diagonal of K.  [default: 1]"] = None
    clip: Annotated[
        str | None,
        typer.Option(metavar="LOW,HIGH", help="Any regressor: clip to this range of targets, which its bounds need."),
    ] = None

    def build(self) -> Any:
        [learner] = self.build_each([self.learner]).values()
        return learner

    def build_each(self, names: list[str]) -> dict[str, Any]:
        """Each learner gets the options that it takes. One that none of them takes is refused.

        A learner from a file takes none but --clip.
        """
        from boundlab.core.checks import choice

        others = {"learner", *(field.name for field in dataclasses.fields(KernelOptions))}
        given = {name: value for name, value in vars(self).items() if value is not None}
        settings = {name: parsed(value) for name, value in given.items() if name not in others}
        limits = settings.pop("clip", None)
        if self.clip is not None and not (isinstance(limits, tuple) and len(limits) == 2):
            raise bl.InputError(f"--clip takes the two ends of the range, as in 0,100; got {self.clip!r}.")
        similarity = self.similarity()
        offered = settings if similarity is None else settings | {"graph": similarity, "kernel": similarity}
        built_in = [name for name in names or [""] if not names_a_file(name)]
        kinds = {name: getattr(bl, _LEARNERS[choice("--learner", name, _LEARNERS)]) for name in built_in}
        taken = {
            name: {f.name: offered[f.name] for f in dataclasses.fields(kind) if f.name in offered}
            for name, kind in kinds.items()
        }
        used, chosen = set().union(*taken.values()), " or ".join(names)
        if stray := [name for name in settings if name not in used]:
            raise bl.InputError(f"{flag(stray[0])} is not an option of the {chosen} learner.")
        if similarity is not None and not {"graph", "kernel"} & used:
            raise bl.InputError(f"The {chosen} learner takes no kernel or graph.")
        built = [kinds[name](**taken[name]) if name in kinds else learner_named(name) for name in names]
        if limits:
            built = [bl.Clipped(each, *limits) for each in built]
        return dict(zip(short_names(names), built, strict=True))


def parsed(value: Any) -> Any:
    """Text as the learner's Python argument: None, a number, several numbers, or a word."""
    if not isinstance(value, str):
        return value
    return None if value == "none" else numbers_or_word(value)
