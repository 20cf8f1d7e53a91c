# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Look at a brain
#
# **What does a scanner see, and why should memory loss show in it?**
#
# You will look at real scans, follow one from its voxels to a map of connections, and meet the two
# artefacts that shape every such map. Each caption says what is real and what is drawn. *Assumes:*
# Python and NumPy. *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import ListedColormap
from nilearn import datasets
from nilearn import plotting as imaging
from scipy.stats import gamma, zscore

from fcnlab import plotting
from fcnlab.networks import to_edges
from fcnlab.notebook import Exercise, glue, show, start
from fcnlab.notebook.anatomy import functional_example, parcellation

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# > **Reading the code.** Every page starts by making `run`, which holds the people whom it studies
# > (`run.cohort`) and how much work to spend on them (the [profile](../book/glossary.md#profile)).
# > Where we compute something by hand, a line with `assert` checks it against the library: no
# > output means that the two agree. Numbers in **bold** in the text were computed, not typed. Code
# > that only draws is folded away.
#
# ## The illness
#
# Some people notice, late in life, that names and appointments slip away more than they did. If
# tests confirm it, but the person still manages daily life, it is called *mild cognitive
# impairment* ([MCI](../book/glossary.md#MCI)). Some stay as they are, some recover, and for others
# it is the first sign of Alzheimer's disease. There is good reason to want an early, objective
# test.
#
# ## Two kinds of picture
#
# An MRI scanner measures a three-dimensional grid of small boxes, called
# [voxels](../book/glossary.md#voxel). Given several minutes, it makes one sharp *anatomical* image.
# Given two seconds, it makes a blurred one, and can do that hundreds of times in a row. That film
# is a *functional* scan, or [fMRI](../book/glossary.md#fMRI).

# %%
anatomy = datasets.load_mni152_template(resolution=1)
functional = functional_example()
print(
    "anatomical:", anatomy.shape, "functional:", functional.shape
)  # x, y, z, time

# %% jupyter={"source_hidden": true}
figure, (top, bottom) = plotting.panels(3, 2, height=4.6)
sharp, blurred = anatomy.get_fdata(), functional.get_fdata()[24:104, :, :, 0]
cuts = {
    "From the side": sharp[92],
    "From behind": sharp[:, 112],
    "From above": sharp[..., 84],
}
for axis, (title, cut) in zip(top, cuts.items(), strict=True):
    axis.imshow(cut.T, "gray", origin="lower")
    axis.set_title(f"Anatomical: {title.lower()}")
for axis, (title, level) in zip(
    bottom, {"low": 3, "middle": 12, "high": 21}.items(), strict=True
):
    axis.imshow(
        blurred[..., level].T,
        "gray",
        origin="lower",
        vmax=np.quantile(blurred, 0.995),
    )
    axis.set_title(f"Functional: {title} slice")
for axis in (*top, *bottom):
    axis.axis("off")
show(
    figure,
    "Both rows are real. Above, three cuts through the MNI template, an average of 152 people's anatomical scans: the folded, darker rim is the cortex, where the nerve cells are, and the bright inside is their wiring. Below, one moment of one person's functional scan, from nibabel's examples.",
)

# %% [markdown]
# No two brains have the same shape, so each scan is stretched until it fits that template
# ([Fonov et al. 2011](../book/bibliography.md#Fonov-2011)). A position in
# [MNI space](../book/glossary.md#MNI-space) then means about the same place in everyone.
#
# ## What the film records
#
# The scanner does not see nerve cells fire. It sees the fresh blood that arrives after they have,
# which brightens a voxel by about one percent: the [BOLD](../book/glossary.md#BOLD) signal. One
# burst of activity gives one slow bump, the *haemodynamic response*
# ([Glover 1999](../book/bibliography.md#Glover-1999)), and the bumps of many bursts add up.

# %%
rng = np.random.default_rng(seed)
seconds = np.arange(0, 120, 0.5)
response = gamma.pdf(seconds, 6) - gamma.pdf(seconds, 16) / 6  # a bump, then a dip
bursts = rng.random(len(seconds)) < 0.07
bold = np.convolve(bursts, response)[: len(seconds)]

# %% jupyter={"source_hidden": true}
figure, (left, right) = plotting.panels(
    2, height=2.5, width_ratios=[1, 2.4], sharey=True
)
for axis, times, curve in (
    (left, [0], response[:60]),
    (right, seconds[bursts], bold),
):
    axis.vlines(times, 0, 0.07, color="0.2", label="bursts of activity")
    axis.plot(seconds[: len(curve)], curve, label="blood signal")
    axis.set(xlabel="Seconds", yticks=[])
right.plot(seconds[::6], bold[::6], "o", ms=3, label="what the scanner samples")
left.set(title="One burst")
right.set(title="Many")
figure.legend(
    *right.get_legend_handles_labels(), loc="outside lower center", ncols=3
)
show(
    figure,
    "Drawn. The blood signal peaks about five seconds after a burst, so fMRI sees only slow changes in activity.",
)

# %% [markdown]
# ## From voxels to regions
#
# A scan has some hundred thousand voxels, each of them noisy. An [atlas](../book/glossary.md#atlas)
# groups them into [regions](../book/glossary.md#region), and we keep each region's average. Both of
# our papers use AAL, which has 116
# ([Tzourio-Mazoyer et al. 2002](../book/bibliography.md#Tzourio-Mazoyer-2002)). We sort its regions
# into eight [functional networks](../book/glossary.md#functional-network): sets that tend to be
# active together, such as those for vision or for movement.

# %% jupyter={"source_hidden": true}
people, parcels = run.public, parcellation()
atlas = people.atlas
names, network = np.unique(atlas.networks, return_inverse=True)
# A network has one colour, and each of its regions a shade of it.
shades = np.resize([1.0, 0.62, 0.8], len(atlas))[:, None]
colours = 1 - shades * (1 - np.array(plotting.NETWORK_COLOURS)[network])
figure = plt.figure(figsize=(7.5, 3.3))
imaging.plot_roi(
    parcels.image(np.arange(len(atlas)) + 1), anatomy, cut_coords=(-6, -22, 10),
    cmap=ListedColormap(colours), vmin=0.5, vmax=len(atlas) + 0.5, alpha=0.85,
    colorbar=False, draw_cross=False, black_bg=False, figure=figure, axes=(0, 0.16, 1, 0.84),
)  # fmt: skip
for name, colour in zip(names, plotting.NETWORK_COLOURS, strict=False):
    figure.axes[-1].plot([], [], "s", color=colour, label=name)
figure.legend(loc="lower center", ncols=4)
outlines = (
    "The outlines are AAL's own."
    if parcels.is_real
    else "AAL's image has not been downloaded, so the outlines are drawn: each voxel of grey matter goes to the nearest of AAL's real centres."
)
show(
    figure,
    f"The regions on the template, with a colour for each network and a shade for each region. We count the cerebellum as subcortical; the hippocampus lies in the two limbic patches of the middle cut. {outlines}",
)

# %% [markdown]
# A scan is now a table, with a row for each moment and a column for each region. In *resting-state*
# fMRI the person has no task, and only lies still for several minutes. Yet the signals keep moving.

# %%
scan = zscore(people.series[0])  # each region gets mean 0 and deviation 1
print("(moments, regions):", scan.shape)

# %% jupyter={"source_hidden": true}
figure, (top, bottom) = plotting.panels(
    1, 2, height=4.6, height_ratios=[1, 3], sharex=True
)
for name in ("Precuneus_L", "Precuneus_R"):
    top.plot(scan[:, atlas.index(name)], linewidth=1, label=name)
top.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95))
figure.colorbar(plotting.draw_carpet(bottom, scan, atlas), label="Signal")
bottom.set(xlabel="Moment")
show(
    figure,
    f"The scan of {run.public_name}. Above, one region of the left hemisphere and its twin on the right. Below, a carpet: every region as one row of pixels, red when its signal is high. Vertical streaks are regions that move together.",
)

# %% [markdown]
# ## Regions that keep step
#
# Their *correlation* says how well two signals keep step: 1 if they rise and fall together, 0 if
# they are unrelated, and −1 if one rises whenever the other falls. Pick one region, the *seed*, and
# paint every other with its correlation to it.

# %%
seed_region = atlas.index("Cingulum_Post_L")
rows = [
    np.corrcoef(each.T)[seed_region] for each in people.series if each.std(0).all()
]
seed_map = np.mean(rows, axis=0)
print(*atlas.names[np.argsort(-seed_map)[1:7]], sep=", ")

# %% jupyter={"source_hidden": true}
cortex, folds = (
    datasets.load_fsaverage(),
    datasets.load_fsaverage_data(data_type="sulcal"),
)
painted = seed_map[parcels.nearest(cortex["pial"].parts["left"].coordinates)]
figure, axes = plotting.panels(2, height=3, subplot_kw={"projection": "3d"})
for axis, view, title in zip(
    axes, ("lateral", "medial"), ("From outside", "From the midline"), strict=True
):
    imaging.plot_surf(
        cortex["inflated"].parts["left"], painted, folds.data.parts["left"], view=view, bg_on_data=True,
        cmap="RdBu_r", vmin=-0.6, vmax=0.6, colorbar=False, axes=axis,
    )  # fmt: skip
    axis.set_title(title, y=0.95)
scale = plt.cm.ScalarMappable(plt.Normalize(-0.6, 0.6), "RdBu_r")
figure.colorbar(scale, ax=axes, label="Correlation with the seed", shrink=0.7)
whose = "simulated people" if people.truth else "real people of ABIDE"
show(
    figure,
    f"A seed map on a real average cortex, inflated to show its folds. The colours are the mean of {len(rows)} {whose}. The seed, the posterior cingulate, is the darkest patch on the midline.",
)

# %% [markdown]
# Regions far from the seed keep step with it: in real scans, and in our simulator because we built
# it so. That is [functional connectivity](../book/glossary.md#functional-connectivity), and the set
# that this seed picks out is the [default mode network](../book/glossary.md#default-mode-network),
# which is busiest when the mind wanders and remembers.
#
# This is why anyone looks for MCI in such scans. Alzheimer's disease harms the links between nerve
# cells early, in and around the [hippocampus](../book/glossary.md#hippocampus), which forms
# memories, and in this very network. In patients with the disease its regions keep step less well
# ([Greicius et al. 2004](../book/bibliography.md#Greicius-2004)). The hope is that this starts
# early enough, and is large enough in one person, to make a test. The rest of the book asks whether
# it is.
#
# ## A jolt of the head
#
# Anything that moves many signals at once passes for a connection. Let the head jerk for three
# moments, so that the front of the brain brightens and the back darkens.

# %%
front = np.sign(atlas.coordinates[:, 1] + 20)  # 1 in front, -1 behind
jolted = scan.copy()
jolted[50:53] += 6 * front


# %% jupyter={"source_hidden": true}
def show_change(scans, caption):
    figure, axes = plotting.panels(
        len(scans), 2, height=4.9, height_ratios=[1, 1.35], sharey=True
    )
    for (top, bottom), (title, signals) in zip(axes.T, scans.items(), strict=True):
        plotting.draw_carpet(top, zscore(signals), atlas)
        top.set(title=title, xticks=[], xlabel="Time →")
        image = plotting.draw_matrix(bottom, np.corrcoef(signals.T), atlas, 0.9)
    figure.colorbar(image, ax=axes[1], label="Correlation")
    show(figure, caption)


show_change(
    {"Still": scan, "With one jolt": jolted},
    "A drawn jolt, added to the scan above. Under each carpet is its correlation matrix, with a row and a column for each region and a pixel for each pair. Three bad moments recolour all of it.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Those three of {moments} moments change the typical correlation by {change}.
    Patients often move more than controls
    ([Power et al. 2012](../book/bibliography.md#Power-2012)), so a classifier can
    seem to detect a disease while it detects
    [head motion](../book/glossary.md#head-motion).

    ## The global signal

    Breathing and drowsiness brighten the whole brain at once. A common cure is to
    *regress out* the [global signal](../book/glossary.md#global-signal), the mean
    of all regions: from each region, subtract the multiple of it that fits best.
    """,
    moments=len(scan),
    change=np.median(np.abs(to_edges(np.corrcoef(jolted.T) - np.corrcoef(scan.T)))),
)

# %%
breathing = scan + 1.2 * np.sin(np.arange(len(scan)) / 4)[:, None]

overall = breathing.mean(axis=1, keepdims=True)
overall -= overall.mean()
multiples = overall.T @ breathing / (overall.T @ overall)
regressed = breathing - overall @ multiples

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_change(
    {"With a global signal": breathing, "After regressing it out": regressed},
    "A drawn global signal makes every pair look connected. Regressing it out restores the pattern, and leaves about as much blue as red.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Before, {before} of the correlations are negative; afterwards, {after}. What
    remains must average zero at every moment, so some regions have to fall when
    others rise, whatever the nerve cells do. Whether that price is worth paying is
    still argued ([Murphy and Fox 2017](../book/bibliography.md#Murphy-2017)).
    """,
    before=f"{np.mean(to_edges(np.corrcoef(breathing.T)) < 0):.0%}",
    after=f"{np.mean(to_edges(np.corrcoef(regressed.T)) < 0):.0%}",
)


# %% [markdown]
# ## Take-aways
#
# - fMRI records blood, seconds after the activity that called for it.
# - Two regions are "connected" if their signals keep step, for whatever reason.
# - Motion and cleaning both change every connection at once.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The blood signal is still recovering a quarter of a minute later."""
    return seconds[response.argmin()]


@Exercise
def exercise_2():
    """The jolt goes, at the price of a shorter scan. People who move more lose
    more, which is a difference between groups again."""
    size = np.abs(jolted).mean(axis=1)
    return len(jolted[size <= 3 * np.median(size)])


# %% [markdown]
# **1.** How many seconds after a burst is the response at its lowest?

# %% tags=["exercise"]
answer = ...  # use seconds and response
exercise_1.check(answer, within=0.3)


# %% [markdown]
# **2. Build.** *Scrubbing* is another cure for motion. Write a function that drops every moment
# whose mean absolute signal is more than three times that of the median moment. How many moments of
# `jolted` does it keep?


# %% tags=["exercise"]
def scrub(signals):
    return signals  # drop the bad rows


answer = ...  # len(scrub(jolted))
exercise_2.check(answer)
