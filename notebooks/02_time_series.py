# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From scans to region time series
#
# **How does a film of the brain become a table with one column per region?**
#
# You will build a tiny image whose true signals you know, and recover them by the path that the
# library takes for real images. *Assumes:* [Look at a brain](00_brain.ipynb). *Time:*
# 15 minutes.

# %% jupyter={"source_hidden": true}
import nibabel
import numpy as np
import pandas as pd
from scipy.signal import periodogram

from fcnlab import plotting
from fcnlab.data import PRESETS, Preset, extract_series
from fcnlab.networks import unit_signals
from fcnlab.notebook import Exercise, glue, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## A small image
#
# An fMRI scan is a four-dimensional array: three axes of [voxels](../book/glossary.md#voxel) and
# one of time, with a volume every [TR](../book/glossary.md#TR) seconds. Each voxel records the
# [BOLD](../book/glossary.md#BOLD) signal, a slow echo of nearby neural activity. An
# [atlas](../book/glossary.md#atlas) is a three-dimensional array of the same space that gives each
# voxel a region's number. You saw a real one in [Look at a brain](00_brain.ipynb). To know the
# right answer, we use a toy of three slabs here.

# %%
labels = np.repeat([1, 2, 3], 4 * 8 * 8).reshape(12, 8, 8).astype(np.int16)
tr, volumes = 3.0, 140
seconds = tr * np.arange(volumes)
true = np.sin(2 * np.pi * np.outer(seconds, [0.03, 0.05, 0.07]))  # (time, regions)

# %% [markdown]
# Every voxel gets its region's signal, noise of its own, and a slow drift that the scanner adds to
# all of them.

# %%
rng = np.random.default_rng(seed)
drift = 8 * seconds / seconds[-1]
voxels = (
    1000 + true.T[labels - 1] + drift + rng.normal(0, 3, (*labels.shape, volumes))
)

affine = np.diag([3.0, 3.0, 3.0, 1.0])  # voxels of 3 mm
image = nibabel.Nifti1Image(voxels, affine)
atlas_image = nibabel.Nifti1Image(labels, affine)

# %% [markdown]
# ## Average each region
#
# The signal of region $i$ is the mean over its voxels $V_i$:
#
# $$x_i(t) = \frac{1}{|V_i|} \sum_{v \in V_i} y_v(t).$$

# %%
by_hand = np.column_stack(
    [voxels[labels == region].mean(axis=0) for region in (1, 2, 3)]
)

averaged = extract_series(image, atlas_image, tr=tr, preset="none")
np.testing.assert_allclose(averaged, by_hand, rtol=1e-5)

# %% [markdown]
# Averaging removes the noise that voxels do not share. It cannot remove the drift, which they do
# share, and which makes unrelated regions look alike.
#
# ## Clean
#
# Both papers drop the first volumes, in which the scanner's signal has not yet settled. They smooth
# in space, which averages out noise. And they keep only a band of slow frequencies: below it lies
# drift, and above it there is little BOLD signal but much noise. Each paper's choices are a preset,
# which the library passes to nilearn ([Abraham et al. 2014](../book/bibliography.md#Abraham-2014)).

# %% jupyter={"source_hidden": true} tags=["remove-input"]
steps = {
    name: {
        "Volumes dropped": preset.dropped_volumes,
        "Smoothing (mm)": preset.smoothing_fwhm,
        "Pass band (Hz)": "{} to {}".format(*preset.band),
        "Regressed out": ", ".join(preset.confounds) or "nothing",
    }
    for name, preset in PRESETS.items()
}
show_table(
    pd.DataFrame(steps),
    "The two presets, from each paper's description of its preprocessing.",
)

# %% [markdown]
# To *regress out* a signal is to subtract its best fit. Those of cerebrospinal fluid (csf) and
# white matter are taken to be noise.

# %%
cleaned = extract_series(image, atlas_image, tr=tr, preset="hf-braingnn")
dropped = volumes - len(cleaned)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(1, 3, height=4.2, sharex=True)
stages = {
    "One voxel": voxels[1, 4, 4],
    "Region mean": averaged[:, 0],
    "Cleaned": cleaned[:, 0],
}
for axis, (stage, values) in zip(axes, stages.items(), strict=True):
    axis.plot(seconds[-len(values) :], values - values.mean(), label="measured")
    axis.plot(
        seconds,
        true[:, 0],
        color="0.3",
        linestyle="--",
        linewidth=0.8,
        label="true",
    )
    axis.set(ylabel=stage)
axes[0].legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
axes[-1].set(xlabel="Seconds")
show(
    figure,
    "The first region of the synthetic image at three stages. Averaging removes the noise, and cleaning the drift.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Regions 1 and 3 have nothing in common, yet before cleaning they correlate at
    {false_link}. Afterwards they correlate at {cleaned_link}, and region 1
    matches its true signal at {recovered}.
    """,
    false_link=np.corrcoef(averaged.T)[0, 2],
    cleaned_link=np.corrcoef(cleaned.T)[0, 2],
    recovered=np.corrcoef(cleaned[:, 0], true[dropped:, 0])[0, 1],
)

# %% [markdown]
# ## The result for a whole brain
#
# From here on a scan is a matrix $X$ with a row per time point and a column per region. The AAL
# atlas ([Tzourio-Mazoyer et al. 2002](../book/bibliography.md#Tzourio-Mazoyer-2002)) has 116
# regions; HF-BrainGNN uses the 90 outside the cerebellum.

# %% jupyter={"source_hidden": true}
scan = run.public.series[0]
scores = unit_signals(scan) * np.sqrt(len(scan))
figure, axis = plotting.panels()
carpet = plotting.draw_carpet(axis, scores, run.public.atlas)
axis.set(xlabel="Time point")
figure.colorbar(carpet, label="Signal (standard deviations)")
show(
    figure,
    f"All region signals of {run.public_name}, which is X on its side. Vertical streaks are moments when many regions move together.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
spectrum = np.linalg.svd(scores, compute_uv=False) ** 2
glue(
    """
    Filtering has a price: a signal in a narrow band is a sum of a few slow waves,
    so $X$ has a low [rank](../book/glossary.md#rank): a few patterns, its *singular
    vectors*, mix to make all its columns. This scan has {rows} time points and
    {columns} regions, but {directions} singular vectors hold 99.9% of its variance.
    With fewer independent observations than regions, any method that regresses a
    region on all the others needs a *penalty*: an extra cost for large weights,
    which picks one of the many perfect fits.
    """,
    rows=len(scan),
    columns=scan.shape[1],
    directions=int(np.searchsorted(np.cumsum(spectrum) / spectrum.sum(), 0.999))
    + 1,
)


# %% [markdown]
# > **Departure from the papers.** The library starts from images that are already corrected for
# > head movement and warped to the atlas's standard brain. The papers did those steps in GRETNA and
# > DPARSF.
#
# ## Take-aways
#
# - Whatever regions share looks like a connection, whether or not it is neural.
# - A filtered scan holds fewer independent observations than it has time points.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Smoothing makes neighbours look connected. Try 6 mm, and None."""
    smoothed = extract_series(image, atlas_image, tr=tr, preset=preset)
    return np.corrcoef(smoothed.T)[0, 1]


@Exercise
def exercise_2():
    """They are those that we put in, to within the scan's resolution."""
    return frequencies[power.argmax(axis=0)]


@Exercise
def exercise_3():
    """Most of the drift is slower than the band. The library also removes a
    straight line first, which takes the rest."""
    hertz = np.fft.rfftfreq(volumes, tr)
    kept = np.fft.rfft(averaged[:, 0]) * ((hertz >= 0.02) & (hertz <= 0.1))
    return np.corrcoef(np.fft.irfft(kept), true[:, 0])[0, 1]


# %% [markdown]
# **1.** Smoothing mixes neighbouring voxels. Regions 1 and 2 touch but are unrelated. What is their
# correlation after smoothing by 12 mm?

# %% tags=["exercise"]
preset = Preset(smoothing_fwhm=12.0, band=(0.01, 0.1), detrend=True)
answer = ...  # pass the preset to extract_series
exercise_1.check(answer)

# %% [markdown]
# **2.** Find each region's frequency from the cleaned signals alone.

# %% tags=["exercise"]
frequencies, power = periodogram(cleaned, fs=1 / tr, axis=0)
answer = ...  # three frequencies, in Hz
exercise_2.check(answer, within=0.003)


# %% [markdown]
# **3. Build.** Write a band-pass filter with `np.fft.rfft`: set every frequency outside 0.02 to 0.1
# Hz to zero, and transform back. What is the correlation of the filtered `averaged[:, 0]` with its
# true signal?


# %% tags=["exercise"]
def band_pass(signal):
    return ...  # np.fft.rfftfreq(volumes, tr) gives the frequencies


answer = ...
exercise_3.check(answer, within=0.02)
