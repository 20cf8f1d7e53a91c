"""A cohort of the size of HF-BrainGNN's, drawn from a network that is known."""

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from fcnlab.data.atlas import Atlas, aal
from fcnlab.data.cohort import Cohort, GroundTruth

#: The twelve connections that HF-BrainGNN reports as weaker in patients (its Fig. 8).
REPORTED_EDGES = (
    ("Hippocampus_L", "Hippocampus_R"),
    ("Hippocampus_L", "ParaHippocampal_R"),
    ("Hippocampus_L", "Precuneus_L"),
    ("Hippocampus_R", "Cingulum_Post_R"),
    ("Precuneus_L", "Cingulum_Post_R"),
    ("Precuneus_L", "Angular_L"),
    ("Cingulum_Post_R", "Frontal_Sup_Medial_L"),
    ("Cingulum_Ant_R", "Precuneus_L"),
    ("Angular_L", "Temporal_Mid_L"),
    ("Temporal_Mid_L", "ParaHippocampal_R"),
    ("Frontal_Sup_Medial_L", "Cingulum_Ant_R"),
    ("Parietal_Inf_L", "Angular_L"),
)
#: Fixed with ``scripts/calibrate_effect.py``, which knows neither paper's method.
EFFECT = 0.8
TR = 3.0
PASS_BAND = (0.01, 0.1)
#: Each site's time points, scanner gain and noise level.
SITES = {"A": (130, 1.0, 0.30), "B": (137, 40.0, 0.40), "C": (187, 0.05, 0.35)}
DESCRIPTION = (
    "Simulated people. The group difference was planted in the connections that HF-BrainGNN "
    "reports, so finding it there is no evidence about MCI."
)


@threadpool_limits.wrap(limits=1)  # The same bits, and so the same digest, on any number of cores.
def simulate_cohort(
    n_patients: int = 104, n_controls: int = 114, effect: float = EFFECT, seed: int = 0
) -> Cohort:
    r"""Draw band-limited signals on AAL116 from a sparse Gaussian network.

    A person's connection weights :math:`A` are the shared ones times log-normal factors for the
    site and the person. The signals have precision :math:`\mathrm{diag}(A 1) - A + 0.3 I`, so
    two regions are partially correlated exactly where :math:`A` is not zero. Measurement noise
    and a motion artefact, shared by nearby regions, are added.

    Parameters
    ----------
    effect : float
        Planted weights shrink by ``exp(-effect * severity)``; severity averages 1 in patients
        and 0 in controls. At zero the scans do not depend on the diagnosis at all.
    seed : int
        Draws the people. The shared network is the same for every seed.
    """
    atlas = aal("aal116")
    truth = _ground_truth(atlas)
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([1, 0], [n_patients, n_controls]))
    severity = labels * rng.gamma(9, 1 / 9, len(labels))
    participants = _participants(labels, severity, rng)
    site_weights = {site: truth.network * _factors(len(atlas), 0.1, rng) for site in SITES}
    nearness = np.exp(-cdist(atlas.coordinates, atlas.coordinates) / 20)
    nearness /= np.linalg.norm(nearness, axis=0)
    first, second = truth.edges.T

    series = []
    for site, motion, loss in zip(
        participants["site"], participants["mean_fd"], effect * severity, strict=True
    ):
        length, gain, noise = SITES[site]
        weights = site_weights[site] * _factors(len(atlas), 0.3, rng)
        weights[first, second] = weights[second, first] = weights[first, second] * np.exp(-loss)
        precision = np.diag(weights.sum(axis=0) + 0.3) - weights
        drive, artefact, measurement = _band_limited((3, length, len(atlas)), rng)
        neural = solve_triangular(np.linalg.cholesky(precision).T, drive.T).T
        signal = neural / neural.std(axis=0) + motion * artefact @ nearness + noise * measurement
        series.append(gain * signal)
    return Cohort(
        "simulated", series, labels, participants, atlas, DESCRIPTION, TR,
        private=False, truth=truth,
    )  # fmt: skip


def _ground_truth(atlas: Atlas) -> GroundTruth:
    """Join each region to its mirror image, two neighbours in its network and one outside."""
    distance = cdist(atlas.coordinates, atlas.coordinates) + np.diag(np.full(len(atlas), np.inf))
    together = atlas.networks[:, None] == atlas.networks
    network = np.zeros_like(distance)
    for region, name in enumerate(atlas.names):
        network[region, np.where(together[region], np.inf, distance[region]).argmin()] = 0.3
        network[region, np.where(together[region], distance[region], np.inf).argsort()[:2]] = 1.0
        if name.endswith("_L"):
            network[region, atlas.index(f"{name[:-1]}R")] = 2.0
    edges = np.array([[atlas.index(name) for name in edge] for edge in REPORTED_EDGES])
    network[edges[:, 0], edges[:, 1]] = 2.0
    return GroundTruth(np.maximum(network, network.T), edges)


def _participants(
    labels: np.ndarray, severity: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Only MMSE depends on the diagnosis."""
    size = len(labels)
    return pd.DataFrame(
        {
            "participant_id": [f"sim-{number:04d}" for number in range(1, size + 1)],
            "group": np.where(labels, "patient", "control"),
            "site": rng.choice(list(SITES), size, p=[0.4, 0.35, 0.25]),
            "age": rng.normal(74.5, 6.3, size).round(1),
            "sex": rng.choice(["F", "M"], size),
            "education": rng.normal(15.5, 3, size).round().clip(6, 20),
            "mmse": (rng.normal(28.7, 1.2, size) - 2.5 * severity).round().clip(0, 30),
            "mean_fd": rng.lognormal(np.log(0.15), 0.5, size).round(3),
        }
    )


def _factors(regions: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    upper = np.triu(rng.normal(0, spread, (regions, regions)), 1)
    return np.exp(upper + upper.T)


def _band_limited(shape: tuple[int, int, int], rng: np.random.Generator) -> np.ndarray:
    """Unit-variance noise in the pass band, along the middle axis."""
    frequencies = np.fft.rfftfreq(shape[1], TR)
    spectrum = np.fft.rfft(rng.standard_normal(shape), axis=1)
    spectrum[:, (frequencies < PASS_BAND[0]) | (frequencies > PASS_BAND[1])] = 0
    noise = np.fft.irfft(spectrum, shape[1], axis=1)
    return noise / noise.std(axis=1, keepdims=True)
