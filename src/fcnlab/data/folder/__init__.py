"""A researcher's own folder, from its files to a cohort."""
