"""The neural networks that HF-BrainGNN is compared with, one to a file."""
