"""`boundlab report` and `replay`: the commands that read a stored run."""

from typing import Annotated

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.output import AsJson, emit
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, ViewOptions, write_bibliography, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSource
from boundlab.cli.run_options import StoredFolder


def report(
    folder: StoredFolder,
    *,
    view_options: ViewOptions,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    bib: BibPath = None,
) -> None:
    """Print, draw and tabulate a stored run. It needs no pool, and simulates nothing."""
    stored = bl.load_run(folder)
    view_options.check(study=isinstance(stored, bl.Study))
    result = stored if isinstance(stored, bl.Result) else bl.summarize(stored)
    result = view_options.show(result, as_json, figure_options)
    write_table(result, table)
    write_bibliography(result, bib)


def replay(
    folder: StoredFolder,
    source: PoolSource,
    *,
    split: Annotated[int, "Which split, counted from 0."],
    holdout: Annotated[bool, "Replay the hold-out fit, not the fit on all labels."] = False,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Fit one split of a stored run again. Name the pool and the learner as when it was made."""
    learner = learner_options.build()
    emit(bl.replay(folder, pool_options.load(source), learner, split=split, holdout=holdout), as_json)
