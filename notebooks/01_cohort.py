# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The question and the cohort
#
# **Can a few minutes of resting brain activity tell a patient from a control?**
#
# You will meet the people behind every number in this book, and learn what score a method must beat
# before it has shown anything. *Assumes:* Python and NumPy. *Time:* 10 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.data import flat_regions, simulate_cohort
from fcnlab.notebook import glue, note, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The task
#
# {term}`MCI` is a loss of memory or thinking that can be measured but still leaves daily life
# intact. It often comes before Alzheimer's disease, so there is good reason to detect it early.
# Both of our papers try to do so from resting-state fMRI, in which a person lies still while the
# scanner takes a picture of the whole brain every two or three seconds.
#
# They share a plan. Cut the brain into {term}`regions <region>`, estimate which regions work
# together, and hand that network to a classifier. Ho-FCN_Tops {cite:p}`zhang2024` puts its effort
# into the network and keeps the classifier plain. HF-BrainGNN ({doc}`cited by title <../bibliography>`) keeps the network
# plain and puts its effort into the classifier.
#
# The field uses the word *network* for three things: a matrix of connections between regions, a
# {term}`functional network` (a set of regions that tend to work together), and a neural network that
# classifies. Unqualified, we mean the first.
#
# ## The people
#
# Both papers use {term}`ADNI`, which may not be passed on. This book therefore runs on a simulated
# cohort, on the open {term}`ABIDE` autism study, or on {doc}`your own scans <../your_cohort>`.
# The line at the top of each page says which. In every case a cohort is three things in the same
# order: scans, labels and a table of participants.

# %%
people = run.cohort
print(people, "on", people.atlas)
if people.has_signals:
    print("median time points:", np.median([len(scan) for scan in people.series]))

# %% tags=["remove-input"]
show_table(
    run.cohort_table(),
    "The cohort, in the form of Ho-FCN_Tops' Table 1 and HF-BrainGNN's Table 2. "
    "Values are counts, or mean ± standard deviation among those who have one.",
)

# %% tags=["remove-cell"]
with_flat = sum(flat_regions(scan).any() for scan in people.series)
glue(
    majority=f"{np.bincount(people.labels).max() / len(people):.1%}",
    with_flat=with_flat,
    excluded=len(people.exclusions),
)

# %% [markdown]
# Read the table for differences other than the diagnosis. If patients are older, or move more in
# the scanner {cite:p}`power2012`, a classifier can score well by noticing that. It can also score
# {glue:text}`majority` here by always naming the larger group, so that is the accuracy to beat, not 50%.
#
# Scans are rarely perfect. A region outside the scanner's field of view is flat; the number of people
# here with such a region is {glue:text}`with_flat`. We keep them and treat the region as unconnected, unless
# more than half of their regions are flat. People or scans left out for any reason: {glue:text}`excluded`.

# %% tags=["remove-input"]
if people.exclusions and people.private:
    note(
        "`fcnlab check` lists who was left out and why. This site holds no participant's id."
    )
elif people.exclusions:
    reasons = pd.Series(people.exclusions, name="Reason").to_frame()
    show_table(reasons, "Who was left out, and why.")

# %% [markdown]
# ## A cohort where the answer is known
#
# With real scans nobody knows the true network, so nobody can check that a method found it. Our
# simulator starts from a sparse network, varies it by site and person, and weakens twelve
# connections in patients. They are the twelve that HF-BrainGNN reports, around the {term}`hippocampus` and
# the {term}`default mode network`. **Finding them in simulated data is no evidence about MCI.** It shows
# only that a method can find what is there.

# %%
simulated = simulate_cohort(n_patients=1, n_controls=1)
truth, aal = simulated.truth, simulated.atlas
planted = pd.DataFrame(truth.edges, columns=["first", "second"]).assign(weight=-1.0)
n_true = np.count_nonzero(truth.network) // 2
print(f"{n_true} true connections, of which {len(planted)} differ")

# %% tags=["remove-input"]
show(
    plotting.brain_edges(planted, aal),
    "The simulator's planted connections on a transparent brain, seen from the side, behind and "
    "above. Dots are the 116 regions of the AAL atlas, coloured by our eight functional networks.",
)

# %% [markdown]
# The effect's size was fixed once, before either paper's method was run, so that correlation with
# logistic regression reaches an {term}`AUC` between 0.75 and 0.85.
#
# ## Take-aways
#
# - A score means little until you know who was scored and what else sets the groups apart.
# - Simulated data test the method; ABIDE tests it on real noise; neither tests it on MCI.
#
# ## Exercises
#
# **1.** A classifier names the larger group for everyone. What are its {term}`sensitivity` and
# {term}`specificity` on this cohort?

# %% tags=["solution"]
guess = np.full(len(people), np.bincount(people.labels).argmax())
print("sensitivity:", np.mean(guess[people.labels == 1] == 1))
print("specificity:", np.mean(guess[people.labels == 0] == 0))

# %% [markdown]
# **2.** Simulate 200 people with `effect=0`. Their scans no longer depend on the diagnosis. Does
# their {term}`MMSE`? Why must no method be allowed to read it?

# %% tags=["solution"]
null = simulate_cohort(100, 100, effect=0).participants
figure, axis = plotting.panels(height=2.4)
sns.histplot(null, x="mmse", hue="group", discrete=True, multiple="dodge", ax=axis)
axis.set(xlabel="MMSE", ylabel="People")
show(
    figure,
    "MMSE in simulated patients and controls. It follows the diagnosis, as in a clinic, where it helps to make the diagnosis.",
)
