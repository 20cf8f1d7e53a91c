"""Classifiers that are not graph networks."""
