"""Set columns that stayed out of the fit against the clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from manyview._arrays import Bools, Floats, Ints
from manyview.errors import InputError, some

COLUMNS = ["column", "test", "p_value", "p_adjusted", "cluster", "measure", "value"]
_MOST_CODES, _MOST_CATEGORIES = 5, 60  # so few numbers are categories; more words are names or remarks
_SHUFFLES, _LEAST_EXPECTED = 9999, 5  # the chi-squared distribution fits badly where a cell expects fewer
_QUARTILES = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
_EVENTS = {"1", "true", "yes", "dead", "deceased", "died", "event"}
_CENSORED = {"0", "false", "no", "alive", "living", "censored"}


@dataclass
class Survival:
    curves: pd.DataFrame  # cluster, time, survival, at_risk
    summary: pd.DataFrame  # by cluster: samples, events, median
    p_value: float


def covariate_table(metadata: pd.DataFrame, labels: Ints, survival: Survival | None) -> pd.DataFrame:
    """A row for each column, cluster and measure. The p-values are adjusted for their number by Holm's method."""
    found = [(name, *one) for name, column in metadata.items() if (one := _association(column, labels))]
    if survival:
        found.append(("survival", "log-rank", survival.p_value, survival.summary))
    found = sorted((one for one in found if not np.isnan(one[2])), key=lambda one: one[2])
    adjusted = np.minimum(np.maximum.accumulate([one[2] * (len(found) - at) for at, one in enumerate(found)]), 1)
    rows = [
        (name, test, p_value, corrected, cluster, str(measure), value)
        for (name, test, p_value, table), corrected in zip(found, adjusted, strict=True)
        for cluster, values in table.iterrows()
        for measure, value in values.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _association(column: pd.Series[Any], labels: Ints) -> tuple[str, float, pd.DataFrame] | None:
    known = column.notna().to_numpy()
    column, labels = column[known], labels[known]
    n_values = (column.astype(str) if column.dtype == object else column).nunique()
    if len(np.unique(labels)) < 2 or n_values < 2:
        return None
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    if n_values > _MOST_CODES and numbers.notna().all() and column.dtype != "category":
        groups = numbers.astype(float).groupby(labels)
        quartiles = {name: groups.quantile(share) for name, share in _QUARTILES.items()}
        table = pd.DataFrame({"samples": groups.size()} | quartiles)
        return "Kruskal-Wallis", float(stats.kruskal(*(group for _, group in groups)).pvalue), table
    if n_values > min(_MOST_CATEGORIES, len(column) / 2):
        return None
    table = pd.crosstab(labels, column.astype(str).to_numpy())
    result = stats.chi2_contingency(table, correction=False)
    if result.expected_freq.min() >= _LEAST_EXPECTED or result.statistic > 10 * result.dof + 100:  # or beyond doubt
        return "chi-squared", float(result.pvalue), table
    method = stats.MonteCarloMethod(n_resamples=_SHUFFLES, batch=500, rng=np.random.default_rng(0))
    shuffled = stats.chi2_contingency(table, correction=False, method=method)
    return "chi-squared, by shuffling", float(shuffled.pvalue), table


def survival_analysis(metadata: pd.DataFrame, time: str, event: str, labels: Ints) -> Survival:
    """Kaplan-Meier curves, and the log-rank test over all clusters. Samples without a time or an event are left out."""
    times, died, known = survival_data(metadata, time, event)
    labels, curves, summary = labels[known], [], {}
    for cluster in np.unique(labels):
        own, seen = times[labels == cluster], died[labels == cluster]
        curve = stats.ecdf(stats.CensoredData.right_censored(own, ~seen)).sf
        steps = {"time": curve.quantiles, "survival": curve.probabilities, "at_risk": _at_risk(own, curve.quantiles)}
        curves.append(pd.DataFrame({"cluster": cluster} | steps))
        median = next(iter(curve.quantiles[curve.probabilities <= 0.5 + 1e-9]), np.nan)
        summary[cluster] = {"samples": len(own), "events": seen.sum(), "median time": median}
    table = pd.DataFrame.from_dict(summary, orient="index")
    return Survival(pd.concat(curves, ignore_index=True), table, _log_rank(times, died, labels))


def survival_data(metadata: pd.DataFrame, time: str, event: str) -> tuple[Floats, Bools, Bools]:
    """The times and events of the samples that have both, and which those are."""
    for name in (time, event):
        if name not in metadata:
            raise InputError(f"The metadata has no column {name!r}. Its columns are: {some(metadata, 12) or 'none'}.")
    known = (metadata[time].notna() & metadata[event].notna()).to_numpy()
    times = pd.to_numeric(metadata[time][known].astype(object), errors="coerce").to_numpy(float)
    if not len(times) or not (np.isfinite(times) & (times >= 0)).all():
        raise InputError(f"Column {time!r} must hold the times until the event or the last visit, as numbers from 0.")
    # cBioPortal writes 1:DECEASED.
    words = metadata[event][known].astype(str).str.lower().str.replace(r"\.0$|:.*", "", regex=True)
    if not set(words) <= _EVENTS | _CENSORED:
        raise InputError(f"Column {event!r} holds {some(sorted(set(words)))}. Write 1 for an event, and 0 for none.")
    return times, words.isin(_EVENTS).to_numpy(), known


def _at_risk(times: Floats, moments: Floats) -> Ints:
    return np.asarray(len(times) - np.searchsorted(np.sort(times), moments))


def _log_rank(times: Floats, died: Bools, labels: Ints) -> float:
    """SciPy's takes only two groups."""
    moments, deaths = np.unique(times[died], return_counts=True)
    clusters = np.unique(labels)
    if len(clusters) < 2 or not len(moments):
        return np.nan
    at_risk = np.array([_at_risk(times[labels == cluster], moments) for cluster in clusters])
    total = at_risk.sum(axis=0)
    shares, spread = at_risk / total, deaths * (total - deaths) / np.maximum(total - 1, 1)
    excess = np.array([died[labels == cluster].sum() for cluster in clusters]) - shares @ deaths
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    statistic = excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess
    return float(stats.chi2.sf(statistic, np.linalg.matrix_rank(covariance, 1e-9, hermitian=True)))
