"""What every chapter imports. Nothing here may touch CUDA, which does not survive a fork."""

import gc
from importlib import import_module

MODULES = ("fcnlab.notebook.claims", "fcnlab.report", "ipykernel.kernelapp", "nilearn.plotting")

gc.disable()
for module in MODULES:
    import_module(module)
gc.freeze()  # Later collections skip all of this, and leave its memory shared.
gc.enable()
