"""What only makes the classifiers fast to fit. No chapter needs to read it."""
