"""What chapters and Sphinx import. Nothing here may touch CUDA, which does not survive a fork."""

import gc
from importlib import import_module

MODULES = (
    *("fcnlab.notebook.claims", "fcnlab.report", "nilearn.plotting"),
    *("ipykernel.kernelapp", "jupyter_book.sphinx", "nbformat"),
)

gc.disable()
for module in MODULES:
    import_module(module)
gc.freeze()  # Later collections skip all of this, and leave its memory shared.
gc.enable()
