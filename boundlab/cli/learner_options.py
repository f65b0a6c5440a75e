"""How every command names a kernel, a graph and a learner."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import boundlab as bl

_KERNELS = {"linear": "Linear", "rbf": "RBF", "polynomial": "Polynomial", "cosine": "Cosine", "diffusion": "Diffusion"}
_LEARNERS = {
    "harmonic": "Harmonic",
    "spreading": "Spreading",
    "tsvm": "TSVM",
    "svm": "SVM",
    "1nn": "NearestNeighbor",
    "cluster": "ClusterThenLabel",
    "eigenmap": "Eigenmap",
    "erm": "ERM",
    "kernel-erm": "KernelERM",
}


@dataclass(frozen=True)
class KernelOptions:
    kernel: Annotated[str | None, typer.Option(help=f"One of {', '.join(_KERNELS)}.")] = None
    sigma: Annotated[float | None, typer.Option(help="Use an RBF kernel or graph with this bandwidth.")] = None
    knn: Annotated[int | None, typer.Option(help="Use the graph of so many nearest neighbors.")] = None
    degree: Annotated[int | None, typer.Option(help="Use a polynomial kernel of this degree.")] = None

    def similarity(self) -> Any:
        """The kernel or graph asked for, or None for the default."""
        from boundlab.core.checks import choice

        implied = {"rbf": self.sigma, "knn": self.knn, "polynomial": self.degree}
        asked = {name: value for name, value in implied.items() if value is not None}
        named = self.kernel and choice("--kernel", self.kernel, _KERNELS)
        if len(asked) > 1 or (named and asked and named not in (*asked, "diffusion")):
            raise bl.InputError("--kernel, --sigma, --knn and --degree name different similarities. Give one.")
        built = [getattr(bl, _KERNELS.get(name, "KNN"))(value) for name, value in asked.items()]
        if named and named not in asked:  # a diffusion kernel is built on the graph that the other options name
            return getattr(bl, _KERNELS[named])(*built)
        return built[0] if built else None


@dataclass(frozen=True)
class LearnerOptions(KernelOptions):
    learner: Annotated[str, typer.Option(help=f"One of {', '.join(_LEARNERS)}.")] = "harmonic"
    alpha: Annotated[float | None, typer.Option(help="spreading: the weight of the graph.  [default: 0.99]")] = None
    class_mass: Annotated[
        str | None, typer.Option(help="harmonic: normalize to 'labeled' or to shares such as 0.9,0.1.")
    ] = None
    C: Annotated[float | None, typer.Option("--C", help="tsvm, svm: the cost of a training error.")] = None
    C_star: Annotated[float | None, typer.Option("--C-star", help="tsvm: the cost on test points.")] = None
    positive_fraction: Annotated[
        str | None, typer.Option(help="tsvm: a share of the test points, 'labeled' (the default) or 'none'.")
    ] = None
    clusters: Annotated[int | None, typer.Option(help="cluster: how many.")] = None
    dimensions: Annotated[int | None, typer.Option(help="eigenmap: how many eigenvectors.")] = None
    hypotheses: Annotated[
        str | None, typer.Option(help="erm: thresholds, intervals, stumps (the default) or half-planes.")
    ] = None
    radius: Annotated[float | None, typer.Option(help="kernel-erm: the radius of the RKHS ball.")] = None

    def build(self) -> Any:
        from boundlab.core.checks import choice

        kind = getattr(bl, _LEARNERS[choice("--learner", self.learner, _LEARNERS)])
        accepted = [field.name for field in dataclasses.fields(kind)]
        own = dataclasses.fields(self)[len(dataclasses.fields(KernelOptions)) + 1 :]
        settings = {f.name: parsed(value) for f in own if (value := getattr(self, f.name)) is not None}
        if stray := [name for name in settings if name not in accepted]:
            raise bl.InputError(f"--{stray[0].replace('_', '-')} is not an option of the {self.learner} learner.")
        if (similarity := self.similarity()) is None:
            return kind(**settings)
        if not {"graph", "kernel"} & set(accepted):
            raise bl.InputError(f"The {self.learner} learner takes no kernel or graph.")
        return kind(similarity, **settings)


def parsed(value: Any) -> Any:
    """Text as the learner's Python argument: None, a number, several numbers, or a word."""
    if not isinstance(value, str):
        return value
    try:
        numbers = tuple(map(float, value.split(",")))
    except ValueError:
        return None if value == "none" else value
    return numbers if len(numbers) > 1 else numbers[0]
