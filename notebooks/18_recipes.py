# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Using the library
#
# **How do I call all this from my own code?**
#
# Short recipes, run on the cohort named below. `help(fcnlab.evaluate)`, or the site's API page,
# describes every argument. *Assumes:* scikit-learn. *Time:* 10 minutes.

# %% jupyter={"source_hidden": true}
import tempfile
import warnings

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fcnlab
from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation
from fcnlab.gnn import HFBrainGNNClassifier, adjacency
from fcnlab.networks import Correlation, Edges, SparseRepresentation
from fcnlab.notebook import Exercise, start

with warnings.catch_warnings(action="ignore"):  # it asks for a progress widget
    from torch_geometric.data import Batch, Data
    from torch_geometric.nn import SAGEConv, Sequential, global_mean_pool

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Fit a named method and score new people
#
# `fcnlab.load_cohort` takes `"simulated"`, `"abide-nyu"`, `"abide"` or a folder. This page has
# already loaded one; a part of it keeps things quick.

# %%
people = run.sample(60)

model = fcnlab.make_method("ridge", atlas=people.atlas, seed=0)
model.fit(people.series[4:], people.labels[4:])
model.decision_function(people.series[:4]).shape  # above zero means patient

# %% [markdown]
# ## Compare your own estimator on shared folds
#
# Any scikit-learn classifier of a list of (time, regions) arrays will do.

# %%
mine = make_pipeline(Correlation(), Edges(), LogisticRegression())
result = fcnlab.evaluate(people, {"ridge": model, "mine": mine}, cv="2x5")
print(result.table(("accuracy", "auc")))
print(result.differences().round(3))

# %% [markdown]
# ## Set a parameter, choose the folds, get a p-value

# %%
fixed = fcnlab.make_method("sr", lam=0.25)
tested = fcnlab.evaluate(people, {"sr": fixed}, StratifiedKFold(4), permutations=19)
print(tested.table(("auc",)))

# %% [markdown]
# ## Tune a network estimator

# %%
pipeline = make_pipeline(SparseRepresentation(device=device), Edges(), edge_svm())
search = GridSearchCV(pipeline, {"sparserepresentation__lam": [2**-1, 2**-3]}, cv=3)
search.fit(people.series, people.labels).best_params_

# %% [markdown]
# ## Train HF-BrainGNN on matrices

# %%
atlas = people.atlas.subset(people.atlas.cerebral)
matrices = Correlation(people.atlas.cerebral).transform(people.series)

network = HFBrainGNNClassifier(atlas=atlas, max_epochs=5, device=device)
network.fit(matrices, people.labels)
network.predict_proba(matrices).shape, network.explain(matrices).focus.shape


# %% [markdown]
# ## Your own PyTorch Geometric model
#
# Wrap it as a scikit-learn classifier: the constructor only stores its arguments, `fit` builds a
# new network, and `decision_function` is above zero for a patient. It then gets the same folds as
# every other method.


# %%
def as_graphs(matrices):
    features = torch.tensor(matrices, dtype=torch.float32)
    pairs = zip(features, adjacency(features, 0.05), strict=True)
    batch = Batch.from_data_list([Data(x, a.nonzero().T) for x, a in pairs])
    return batch.x, batch.edge_index, batch.batch


class Sage(ClassifierMixin, BaseEstimator):
    def __init__(self, width=16, epochs=20, seed=0):
        self.width, self.epochs, self.seed = width, epochs, seed

    def fit(self, matrices, y):
        self.classes_, labels = np.unique(y, return_inverse=True)
        torch.manual_seed(self.seed)
        layers = [
            (SAGEConv(matrices.shape[1], self.width), "x, edges -> x"),
            torch.nn.ReLU(),
            (global_mean_pool, "x, person -> x"),
            torch.nn.Linear(self.width, 2),
        ]
        self.network_ = Sequential("x, edges, person", layers)
        optimiser = torch.optim.Adam(self.network_.parameters(), 0.01)
        graphs, targets = as_graphs(matrices), torch.tensor(labels)
        for _ in range(self.epochs):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(
                self.network_(*graphs), targets
            ).backward()
            optimiser.step()
        return self

    def decision_function(self, matrices):
        return self.network_(*as_graphs(matrices)).diff().detach().numpy().ravel()

    def predict(self, matrices):
        return self.classes_[(self.decision_function(matrices) > 0).astype(int)]


methods = {"sage": make_pipeline(Correlation(), Sage()), "ridge": "ridge"}
print(fcnlab.evaluate(people, methods, "1x5", n_jobs=1).table(("auc",)))

# %% [markdown]
# ## Adjust, or test on another study
#
# `adjust` takes columns of the participants table, or `length`, and `test` a second cohort.
# [Confounds and harmonisation](16b_confounds.ipynb) and [What to use instead](16c_instead.ipynb) use both.
# Adjusting is refused where too few people of the two groups are alike, so this example uses the
# simulated cohort, which has enough.

# %%
simulated = fcnlab.load_cohort("simulated")
adjusted = fcnlab.evaluate(simulated, ["ridge"], "1x5", adjust=["site", "age"])
print(adjusted.table(("auc",)))

# %% [markdown]
# ## Save a run and read it back

# %%
with tempfile.TemporaryDirectory() as folder:
    result.save(folder)
    assert Evaluation.load(folder).metrics.equals(result.metrics)


# %% [markdown]
# ## Take-aways
#
# - Everything is a scikit-learn estimator, so `Pipeline`, `clone` and `GridSearchCV` work as usual.
# - Hand `evaluate` the whole pipeline, from signals on. It then refits every step in every fold.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Set it beside the logistic regression above, and mind the width of both
    intervals."""
    with_svm = make_pipeline(Correlation(), Edges(), edge_svm())
    return run.evaluate({"svm": with_svm}, "1x5", people).score("svm").estimate


@Exercise
def exercise_2():
    """The message says how to mark matrices that are meant as scans."""
    try:
        model.fit(Correlation().transform(people.series), people.labels)
    except InputError as error:
        raised = type(error).__name__
    return raised


@Exercise
def exercise_3():
    """Any step that you add is cloned and fitted within each fold, with no more
    work."""
    steps = Correlation(), Edges(), FunctionTransformer(np.arctanh)
    with_z = make_pipeline(*steps, LogisticRegression())
    return run.evaluate({"z": with_z}, "1x5", people).score("z").estimate


# %% [markdown]
# **1.** Give `mine` the paper's classifier, `edge_svm()`, in place of logistic regression. What is
# its AUC on `people` under `1x5`?

# %% tags=["exercise"]
answer = ...  # run.evaluate(methods, cv, people) returns a result
exercise_1.check(answer)

# %% [markdown]
# **2.** `HFBrainGNNClassifier` takes matrices, and a named method takes signals. Which exception do
# you get if you mix them up?

# %% tags=["exercise"]
answer = ...  # its name, as text
exercise_2.check(answer)

# %% [markdown]
# **3. Build.** Write a transformer that turns correlations into Fisher's z, `np.arctanh`, and put
# it between `Edges` and the logistic regression of `mine`. What is its AUC on `people` under `1x5`?

# %% tags=["exercise"]
answer = ...  # FunctionTransformer wraps a function
exercise_3.check(answer)
