format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/chapters/01_cohort
      - file: book/chapters/02_time_series
      - file: book/chapters/03_correlation
  - caption: Ho-FCN_Tops
    chapters:
      - file: book/chapters/04_sparse_representation
      - file: book/chapters/05_shared_topology
      - file: book/chapters/06_embedding
      - file: book/chapters/07_classification
      - file: book/chapters/08_sensitivity
      - file: book/chapters/08b_leave_one_out
  - caption: HF-BrainGNN
    chapters:
      - file: book/chapters/09_far_conv
      - file: book/chapters/10_df_pool
      - file: book/chapters/11_training
      - file: book/chapters/12_ablations
      - file: book/chapters/13_baselines
      - file: book/chapters/14_biomarkers
  - caption: Beyond the papers
    chapters:
      - file: book/chapters/15_fooling
      - file: book/chapters/16_combining
      - file: book/chapters/17_claims
  - caption: Reference
    chapters:
      - file: book/running
      - file: book/your_cohort
      - file: book/chapters/18_recipes
      - file: book/paper_index
      - file: book/departures
      - file: docs/coverage
      - file: book/recommended
      - file: book/api
      - file: book/glossary
      - file: book/bibliography
