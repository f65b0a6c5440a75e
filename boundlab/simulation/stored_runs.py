"""Runs to and from a stored folder. Reading needs no pool, and checks the manifest against the chunks."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.simulation.designs import design_named
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import MAX_SPLITS, Splits
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import START_AGAIN, Folder, Store, anonymous, json_checksum, storing

FULL_FIT, HOLD_OUT = "full-fit", "hold-out"  # the two runs of the learner itself, which the manifest describes


def identify(experiment: Experiment) -> tuple[dict[str, str], dict[str, Any]]:
    names = {"pool": anonymous(experiment.pool.name), "learner": anonymous(repr(experiment.learner))}
    return names, {part: found.digest for part, found in experiment.fingerprints.items()}


@contextmanager
def storing_run(out: Folder | None, experiment: Experiment, splits: Splits, **more: int) -> Iterator[Store | None]:
    """The store for one learner on one pool, or None without a folder."""
    if out is None:
        yield None
        return
    names, hashes = identify(experiment)
    own_settings, array = splits.design.stored()
    drawn = {"n": splits.n, "m": splits.m, "seed": splits.seed, "sampling": splits.design.name}
    settings = {"command": "run"} | hashes | drawn | {"given": None if array is None else fingerprint(array)}
    users_code = experiment.fingerprints["learner"].holds_users_code
    with storing(out, names, settings | own_settings | more, users_code=users_code) as store:
        if array is not None:
            store.write_given(array)
        yield store


def stored_splits(store: Store, count: int = MAX_SPLITS) -> Splits:
    """The splits of the full fit: all that the design has, or else this many."""
    with store.reading_manifest():
        settings = store.settings
        n, m, seed = settings["n"], settings["m"], settings["seed"]
        if not all(type(number) is int for number in (n, m, seed)) or not 0 < m < n or seed < 0:
            raise ValueError(f"no run has n = {n!r}, m = {m!r} and seed = {seed!r}")
        design = design_named(settings["sampling"]).restored(settings, store.given())
    count = design.count(n, m) or count
    if type(count) is not int or not 0 < count <= MAX_SPLITS:
        raise InputError(f"{store.folder} is damaged: no run has {count!r:.30} splits. {START_AGAIN}")
    return Splits(design=design, n=n, m=m, count=count, seed=seed)


def stored_fit_size(store: Store) -> int:
    if not store.settings.get("fit_size"):
        raise InputError(f"{store.folder} has no hold-out; check makes one.")
    return checks.count("The stored fit_size", store.settings["fit_size"])


def stored_run(store: Store, splits: Splits, *, hold_out: bool = False) -> Run:
    fit_size = stored_fit_size(store) if hold_out else None
    if fit_size:
        splits = splits.for_holdout(fit_size)
    columns = store.finished_columns(HOLD_OUT if hold_out else FULL_FIT, splits.count)
    sizes = {"train": splits.m - (fit_size or 0), "test": splits.u}
    for part, size in sizes.items():
        if f"{part}_errors" in columns and not np.allclose(columns[f"{part}_risk"] * size, columns[f"{part}_errors"]):
            raise InputError(
                f"The manifest of {store.folder} contradicts its chunks: their {part} risks are not over {size:,} "
                f"rows. {START_AGAIN}"
            )
    with store.reading_manifest():
        return Run(str(store.names["pool"]), str(store.names["learner"]), splits, columns, fit_size)


def checksum_of(runs: Iterable[Run]) -> str:

    def described(run: Run) -> list[Any]:
        splits = run.splits
        columns = {name: hashlib.sha256(values.tobytes()).hexdigest() for name, values in run.columns.items()}
        return [splits.design.name, splits.n, splits.m, splits.seed, run.fit_size, columns]

    return json_checksum([described(run) for run in runs])


def require_own_runs(store: Store, result: Mapping[str, Any], runs: Iterable[Run]) -> None:
    """Refuse runs other than those that the result was written for. Format 1 has no record of them."""
    if store.format > 1 and result["runs"] != checksum_of(runs):
        raise InputError(
            f"The result in {store.folder} was not drawn from the chunks and the settings that are there now: files "
            f"were edited or copied in. {START_AGAIN}"
        )
