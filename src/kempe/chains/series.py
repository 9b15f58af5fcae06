"""Measurements along chains, with errors that allow for autocorrelation."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kempe import text
from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.typing import Array

# An error needs this many independent records in all, and τ this many in each chain. With
# fewer, both would mostly be guessed too low.
_ENOUGH_IN_ALL, _ENOUGH_IN_EACH = 30, 6


def mean_error_and_time(values: Array) -> tuple[float, float, float]:
    """The mean of (records, chains) numbers, its standard error, and τ = 1 + 2 Σ ρ, in records.

    Correlations are summed by Geyer's initial monotone sequence. They are taken about the mean of
    all chains, so chains that are stuck apart widen the error. The error and τ are NaN where the
    series is too short to tell them.
    """
    length, mean = len(values), float(values.mean()) if values.size else math.nan
    if values.size < _ENOUGH_IN_ALL or not math.isfinite(mean):
        return mean, math.nan, math.nan
    if values.min() == values.max():
        return float(values.flat[0]), 0.0, math.nan
    scale, size = np.abs(values - mean).max(), 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft((values - mean) / scale, size, axis=0)) ** 2).mean(axis=1)
    covariances = np.fft.irfft(power, size)[: length + length % 2] / length
    pairs = covariances.reshape(-1, 2).sum(axis=1) / covariances[0]
    summed = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    # Where records alternate, noise can take the sum to 0, and the error with it.
    time = max(float(summed), 1 / math.log10(values.size))
    if values.size < _ENOUGH_IN_ALL * time:
        return mean, math.nan, math.nan
    error = float(scale) * math.sqrt(covariances[0] * time / (values.size - time))
    return mean, error, time if length >= _ENOUGH_IN_EACH * time else math.nan


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """What `Chain.record` measured.

    `series["energy"]` is a (records, chains) array, and a vector such as `series["sizes"]` has a
    third axis. `series[100:]` leaves out the first records. `mean`, `error` and `tau` are dicts
    with the same names, over all records and chains.

    Parameters
    ----------
    values : dict
        Each observable's array, by name.
    sweeps : ndarray
        The sweeps that the chains had made at each record.
    every : int
        The sweeps between two records.
    palettes : dict
        The colors' names, for each observable that has a number for each color.
    """

    values: dict[str, Array]
    sweeps: Array
    every: int
    palettes: dict[str, Sequence[Hashable]]

    def __len__(self) -> int:
        return len(self.sweeps)

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def __getitem__(self, key: str | slice) -> Any:
        if isinstance(key, slice):
            values = {name: array[key] for name, array in self.values.items()}
            every = self.every * abs(key.step or 1)
            return replace(self, values=values, sweeps=self.sweeps[key], every=every)
        if key not in self.values:
            raise InputError(f"nothing named {key!r} was recorded{suggestion(key, self.values)}")
        return self.values[key]

    @cached_property
    def _estimates(self) -> dict[str, Array]:
        return {
            name: np.array(
                mean_error_and_time(array)
                if array.ndim == 2
                else [mean_error_and_time(each) for each in np.moveaxis(array, 2, 0)]
            ).T
            for name, array in self.values.items()
        }

    def _estimate(self, row: int, scale: float = 1) -> dict[str, Any]:
        scaled = {name: each[row] * scale for name, each in self._estimates.items()}
        return {name: each if each.ndim else float(each) for name, each in scaled.items()}

    @property
    def mean(self) -> dict[str, Any]:
        """Each observable's mean."""
        return self._estimate(0)

    @property
    def error(self) -> dict[str, Any]:
        """The standard error of each mean. It is NaN if the series is too short to tell."""
        return self._estimate(1)

    @property
    def tau(self) -> dict[str, Any]:
        """Each integrated autocorrelation time, τ = 1 + 2 Σ ρ, in sweeps. NaN if it is unknown."""
        return self._estimate(2, self.every)

    def _columns(self) -> Iterator[tuple[str, Array, Array]]:
        """Each observable, or each entry of a vector: a label, the values and their estimates."""
        for name, array in self.values.items():
            if array.ndim == 2:
                yield name, array, self._estimates[name]
                continue
            for place, entry in enumerate(self.palettes.get(name, range(array.shape[2]))):
                yield f"{name}[{entry!r}]", array[:, :, place], self._estimates[name][:, place]

    def to_pandas(self) -> Any:
        """The records as a data frame, which needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns sweep, chain, and one for each observable or entry of a vector.
        """
        import pandas

        chains = next(iter(self.values.values())).shape[1]
        columns = {"sweep": self.sweeps.repeat(chains), "chain": np.tile(range(chains), len(self))}
        return pandas.DataFrame(columns | {name: a.ravel() for name, a, _ in self._columns()})

    def plot(self, name: str | None = None, *, ax: Any = None) -> Any:
        """Draw one observable against the sweeps, or a function's vector against its index.

        Parameters
        ----------
        name : str, optional
            The observable. The default is the first.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from kempe.plotting.series import draw_profile, draw_series

        name = next(iter(self.values)) if name is None else name
        if self[name].ndim == 3 and name not in self.palettes:
            return draw_profile(self.mean[name], self.error[name], name, ax)
        return draw_series(self.sweeps, self[name], name, self.palettes.get(name, ()), ax)

    def __repr__(self) -> str:
        chains = next(iter(self.values.values())).shape[1]
        lines = [f"{text.counted(len(self), 'record')} of {text.counted(chains, 'chain')}"]
        for label, _, (mean, error, time) in self._columns():
            if error > 0:
                tau = f"τ = {time * self.every:.3g} sweeps" if time > 0 else "too short for τ"
                lines.append(f"{label}: {mean:.6g} ± {error:.2g}, {tau}")
            else:
                why = "it never changed" if error == 0 else "too few records for an error"
                lines.append(f"{label}: {mean:.6g}; {why}")
        return "\n".join(lines)
