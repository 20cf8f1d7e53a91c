"""Four summaries of a scan, none of which needs its repetition time or its scale."""

import numpy as np
from scipy.signal import hilbert

from fcnlab.classifiers.inputs import standardise
from fcnlab.data import flat_regions

#: Share of the mean power added before whitening, so that a filter's stop band stays empty.
POWER_FLOOR = 0.1
#: Smallest amplitude told apart, relative to the median region's.
AMPLITUDE_FLOOR = 0.2
TINY = 1e-12


def broadband_correlation(scan: np.ndarray) -> np.ndarray:
    r"""Correlations in which each frequency of the pass band counts about equally.

    The gain is :math:`(P_f + 0.1 \bar P)^{-1/2}`, with :math:`P_f` the power of the standardised
    signals, averaged over regions. Shape (regions, regions).
    """
    spectrum, power = _spectrum(scan)
    gain = (power / power.mean() + POWER_FLOOR) ** -0.5
    return _sign_correlation(np.fft.irfft(spectrum * gain[:, None], len(scan), axis=0))


def slow_correlation(scan: np.ndarray) -> np.ndarray:
    """Correlations of the lowest frequencies that hold half the power. Shape (regions, regions)."""
    spectrum, power = _spectrum(scan)
    is_slow = np.cumsum(power) - power < power.sum() / 2
    return _sign_correlation(np.fft.irfft(spectrum * is_slow[:, None], len(scan), axis=0))


def phase_lead(scan: np.ndarray) -> np.ndarray:
    r"""Mean over time of :math:`\sin(\phi_i - \phi_j)` for :math:`i > j`. Shape (edges,).

    :math:`\phi` is the Hilbert phase, so an entry is positive where region :math:`i` leads.
    """
    analytic = hilbert(standardise(scan), axis=0)
    phasors = analytic / (np.abs(analytic) + TINY)
    products = phasors.imag.T @ phasors.real / len(scan)
    return (products - products.T)[np.tri(len(products), k=-1, dtype=bool)]


def log_amplitude(scan: np.ndarray) -> np.ndarray:
    """Log of each region's standard deviation over the median region's. Shape (regions,)."""
    deviations = scan.std(axis=0)
    relative = deviations / np.median(deviations[~flat_regions(scan)])
    return np.log(np.maximum(relative, AMPLITUDE_FLOOR))


def _spectrum(scan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spectrum = np.fft.rfft(standardise(scan), axis=0)
    return spectrum, np.mean(np.abs(spectrum) ** 2, axis=1)


def _sign_correlation(signals: np.ndarray) -> np.ndarray:
    """Cosines after giving each time point unit norm, so that no jolt of the head dominates."""
    return _cosines(signals / (np.linalg.norm(signals, axis=1, keepdims=True) + TINY))


def _cosines(signals: np.ndarray) -> np.ndarray:
    units = signals / (np.linalg.norm(signals, axis=0) + TINY)
    return units.T @ units
