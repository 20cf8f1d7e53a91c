"""What an estimator may declare to the runner, and how the runner calls it."""
