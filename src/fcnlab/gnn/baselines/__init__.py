"""The neural networks that HF-BrainGNN is compared with, one to a file."""

import warnings

# PyTorch Geometric causes this on import, and nothing here runs a scripted model.
warnings.filterwarnings("ignore", "`torch.jit.script` is", FutureWarning)
