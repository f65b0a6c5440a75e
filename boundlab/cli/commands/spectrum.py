"""`boundlab spectrum`."""

from pathlib import Path
from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import KernelOptions
from boundlab.cli.options import Delta, Seed, comma_separated
from boundlab.cli.output import AsJson, InFull, emit, remark
from boundlab.cli.output_files import FigureOptions
from boundlab.cli.pool_options import PoolOptions


def spectrum(
    source: Annotated[
        str | None, typer.Argument(metavar="POOL", help="A built-in pool, or a file of features or a Gram matrix.")
    ] = None,
    *,
    m: Annotated[str, "The numbers of labeled points, such as 10,20,50."],
    u: Annotated[str | None, "With eigenvalues: the number of test points for each m."] = None,
    eigenvalues: Annotated[Path | None, "A file of eigenvalues of K/n, in place of a pool."] = None,
    trace: Annotated[float | None, "The trace of K/n, if only the top eigenvalues are given."] = None,
    scaling: Annotated[
        str | None, "K or K/n: which the Gram matrix is, or the eigenvalues and trace belong to."
    ] = None,
    radius: Annotated[float | None, "With --target-range: also bound the excess risk over this RKHS ball."] = None,
    target_range: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="What every target is known to lie in, such as -1,1.")
    ] = None,
    delta: Delta = 0.05,
    splits: Annotated[int, "The sampled splits over which the excess risk bound is averaged."] = 200,
    seed: Seed = 0,
    everything: InFull = False,
    as_json: AsJson = False,
    kernel_options: KernelOptions,
    figure_options: FigureOptions,
    pool_options: PoolOptions,
) -> None:
    """Compute the kernel fixed point min_Q r(u,m,Q). It comes from the spectrum of K/n."""
    kernel = kernel_options.similarity()
    undecided = eigenvalues is None and pool_options.kind is None
    for_lists = {"decimal": pool_options.decimal, "encoding": pool_options.encoding, "sheet": pool_options.sheet}
    if source is not None and undecided and bl.holds_eigenvalues(source, **for_lists):
        eigenvalues, source = Path(source), None
    values = None
    if eigenvalues is not None:
        reading = pool_options.only(*for_lists, others_are_for=f"a pool, and {eigenvalues.name} holds eigenvalues")
        values = bl.load_eigenvalues(eigenvalues, **reading)
        remark(f"Read {len(values):,} eigenvalues from {eigenvalues.name}")
    pool = None if source is None else pool_options.load(source, square="gram", needs_labels=False)
    found = bl.kernel_fixed_point(
        pool,
        kernel,
        m=_sizes(m),
        u=u and _sizes(u),
        eigenvalues=values,
        trace=trace,
        scaling=scaling,
        radius=radius,
        target_range=None if target_range is None else comma_separated(target_range),
        delta=delta,
        splits=splits,
        seed=seed,
    )
    emit(found, as_json, everything)
    figure_options.write(found)


def _sizes(text: str) -> str | list[str]:
    return comma_separated(text) if "," in text else text
