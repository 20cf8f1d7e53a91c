# conda env create -f environment.yml, in a clone. For a GPU, replace pytorch-cpu with pytorch-gpu.
name: fcnlab
channels: [conda-forge]
dependencies:
  - python=3.11
  - ipykernel
  - jupyter-book>=1.0,<2
  - jupytext
  - nilearn>=0.13
  - numba
  - openpyxl
  - papermill
  - pytorch-cpu>=2.11,<2.16
  - pytorch_geometric
  - scikit-learn
  - seaborn
  - pip
  - pip:
      - -e .[book]
