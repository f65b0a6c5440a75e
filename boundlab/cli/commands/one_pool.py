"""The commands about one partly labeled pool: predict, certify, plan and graph."""

import warnings
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import (
    Delta,
    FitSize,
    Labeled,
    Seed,
    Train,
    Tried,
    Uniform,
    count_or_name,
    refuse_unused,
    size_option,
)
from boundlab.cli.output import AsJson, FigureOptions, LabelsPath, emit, emit_json, remark, write_text
from boundlab.cli.pool_options import FOR_PREDICTIONS, PoolOptions, PoolSource, training_split
from boundlab.cli.user_files import bound_named

_UNAFFIRMED = (
    "A certificate holds only if the labeled (or held-out) rows were drawn uniformly at random, and no file can show "
    "that. A fixed number from each class, a public benchmark split or the first rows of a sorted file are not such "
    "draws, and can make it fail every time. If yours was uniform, pass --uniform. If you compared several models, "
    "checkpoints or seeds on those labels, also give their number with --tried."
)


def predict(
    source: PoolSource,
    *,
    train: Train = None,
    out: LabelsPath = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
    figure_options: FigureOptions,
) -> None:
    """Label the unlabeled rows of a pool.

    Prints CSV, unless --out or --figure is given: row (from 0), label, a score for each class, and a flag.
    """
    learner = learner_options.build()
    pool = pool_options.load(source)
    if figure_options.figure:
        bl.reporting.plane(pool)
    prediction = bl.predict(pool, learner, train=training_split(pool, train), seed=seed)
    remark(prediction)
    if out:
        write_text(bl.reporting.csv_text(bl.reporting.written_frame(prediction)), out)
    if as_json:
        emit_json(bl.reporting.prediction_record(prediction))
    elif not (out or figure_options.figure):
        typer.echo(bl.reporting.csv_text(bl.reporting.written_frame(prediction)), nl=False)
    figure_options.write(prediction)


@dataclass(frozen=True)
class OptionalLearner(LearnerOptions):
    learner: Annotated[
        str | None, "Fit this learner, such as harmonic or file.py:name. Without one, FILE holds predictions."
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class FileOptions:
    predictions: Annotated[str | None, "The column or array of predictions."] = None
    reference: Annotated[str | None, "If the model saw the held-out labels: predictions of one that did not."] = None
    test: Annotated[str | None, "The split to certify.  [default: test]"] = None
    score_classes: Annotated[str | None, "The class of each column of scores, such as 1,2,3."] = None


def certify(
    source: Annotated[str, typer.Argument(metavar="FILE", help="A partly labeled pool, or a model's predictions.")],
    *,
    uniform: Uniform = False,
    allow_skew: Annotated[bool, "Certify despite class counts or shares that a uniform draw would not show."] = False,
    tried: Tried = 1,
    delta: Delta = 0.05,
    seed: Seed = 0,
    bound: Annotated[
        str | None, "A proved bound for one fixed predictor.  [default: hypergeometric; with --clip, betting]"
    ] = None,
    out: LabelsPath = None,
    as_json: AsJson = False,
    file_options: FileOptions,
    train: Train = None,
    per_class: Annotated[int | None, size_option("Fit on this many rows of each class, drawn here.")] = None,
    held_out: Annotated[
        str | None,
        typer.Option(
            help="The split that the model never saw; with a learner, also a number of rows to draw uniformly from "
            "those that it is not fitted on.  [default for predictions: val]"
        ),
    ] = None,
    refit: Annotated[bool, "Certify the learner's fit on all the labels."] = False,
    cluster_tree: Annotated[bool, "Certify the fit on all labels by a cluster tree, not a hold-out."] = False,
    n_classes: Annotated[int | None, "With --cluster-tree: how many classes there are, known before labeling."] = None,
    fit_size: FitSize = None,
    holdouts: Annotated[int | None, "How many hold-outs to choose the best of.  [default: 16, or 2 if 3u < m]"] = None,
    learner_options: OptionalLearner,
    pool_options: PoolOptions,
) -> None:
    """Bound how many predictions are wrong, without test labels."""
    scored = None if held_out is None else count_or_name(held_out)
    has_learner = learner_options != OptionalLearner()
    drawn_here = has_learner and (per_class is not None or isinstance(scored, int))
    if not (uniform or drawn_here):
        raise bl.InputError(_UNAFFIRMED)
    fitting: dict[str, Any] = {
        "train": train,
        "model": "refit" if refit else None,
        "fit_size": fit_size,
        "holdouts": holdouts,
        "n_classes": n_classes,
    }
    subject: list[Any]
    if not has_learner:
        purpose = "a pool and a learner. Add --learner, or leave it out"
        shared = pool_options.only(*FOR_PREDICTIONS, others_are_for=purpose)
        refuse_unused(
            {"refit": refit or None, "per_class": per_class, "cluster_tree": cluster_tree or None} | fitting, purpose
        )
        subject = [bl.load_predictions(source, held_out=held_out, **asdict(file_options), **shared)]
        remark(f"Read {subject[0]}")
    else:
        refuse_unused(asdict(file_options), "a file of predictions, which needs no learner. Leave out one of the two")
        learner = replace(learner_options, learner=learner_options.learner or "harmonic").build()
        subject = [pool := pool_options.load(source), learner]
        if pool_options.classes is not None and len(pool.labeled) < pool.n:
            raise bl.InputError(
                "--classes drops the labeled rows of other classes and cannot drop their unlabeled rows, so what is "
                "left is not a uniform draw. Leave it out."
            )
        fitting["reference"] = bl.ClusterTree() if cluster_tree else None
        if per_class is None:
            fitting |= {"train": training_split(pool, train), "held_out": scored}
        elif isinstance(scored, int):
            fitting["design"] = bl.PerClass(per_class, held_out=scored)
        else:
            raise bl.InputError(
                "--per-class rows are not a uniform draw. Add a number of rows that are: --held-out 500."
            )
    chosen = None if bound is None else bound_named(bound)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This certificate may be false")  # the certificate prints them itself
        found = bl.certify(
            *subject, delta=delta, seed=seed, tried=tried, uniform=True, allow_skew=allow_skew, bound=chosen, **fitting
        )
    if out:
        write_text(bl.reporting.csv_text(found.to_frame(as_written=True)), out)
    elif len(subject) > 1 and not (as_json or cluster_tree):
        remark("The certificate is for these labels only, not those of `predict`. Write them with --out labels.csv.")
    emit(found, as_json)


def plan(
    *,
    n: Annotated[int, size_option("The size of the pool.", "--n")],
    target: Annotated[float, "The test risk to certify."],
    risk: Annotated[float, "The share of rows that you expect the predictor to get wrong."],
    probability: Annotated[float, "The wanted chance of getting that certificate."] = 0.9,
    delta: Delta = 0.05,
    tried: Tried = 1,
    fit_size: Annotated[int, size_option("How many of the labels go to fitting the predictor.")] = 0,
    as_json: AsJson = False,
    figure_options: FigureOptions,
) -> None:
    """Find the number of labels that certifies a target risk."""
    found = bl.plan(n=n, target=target, risk=risk, probability=probability, delta=delta, tried=tried, fit_size=fit_size)
    emit(found, as_json)
    figure_options.write(found)


def graph(
    source: PoolSource,
    *,
    m: Labeled = None,
    max_sweeps: Annotated[int | None, "Also run the learner's iteration, up to this many sweeps."] = None,
    train: Train = None,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Diagnose a learner's graph.

    Shows its components, the rows that no label reaches, and how fast labels spread.
    """
    if max_sweeps is None:
        refuse_unused({"train": train}, "the iteration. Add --max-sweeps, or leave it out")
    learner = learner_options.build()
    if not hasattr(learner, "graph"):
        raise bl.InputError(f"The {learner_options.learner} learner has no graph.")
    pool = pool_options.load(source, needs_labels=max_sweeps is not None)
    results: dict[str, bl.Connectivity | bl.Trace] = {"connectivity": bl.connectivity(pool, learner.graph, m=m)}
    if max_sweeps is not None:
        results["iteration"] = bl.propagate(pool, learner, train=train, max_sweeps=max_sweeps)
    if as_json:
        emit_json({name: result.to_dict() for name, result in results.items()})
    else:
        typer.echo("\n".join(map(str, results.values())))
