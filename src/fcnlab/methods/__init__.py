"""Each method by name, its description, and its parameters."""

from fcnlab.methods.recipes import METHODS, PROFILES, make_method

__all__ = ["METHODS", "PROFILES", "make_method"]
