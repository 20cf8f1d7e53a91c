format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/foundations
      - file: book/chapters/00_brain
      - file: book/chapters/01_cohort
      - file: book/chapters/02_time_series
      - file: book/chapters/03_correlation
      - file: book/foundations_quiz
  - caption: Ho-FCN_Tops
    chapters:
      - file: book/tops
      - file: book/chapters/04_sparse_representation
      - file: book/chapters/05_shared_topology
      - file: book/chapters/06_embedding
      - file: book/chapters/07_classification
      - file: book/chapters/08_sensitivity
      - file: book/chapters/08b_leave_one_out
      - file: book/tops_quiz
  - caption: HF-BrainGNN
    chapters:
      - file: book/graphs
      - file: book/chapters/08c_from_scratch
      - file: book/chapters/09_far_conv
      - file: book/chapters/10_df_pool
      - file: book/chapters/11_training
      - file: book/chapters/12_ablations
      - file: book/chapters/13_baselines
      - file: book/chapters/14_biomarkers
      - file: book/chapters/14b_connections
      - file: book/graphs_quiz
  - caption: Beyond the papers
    chapters:
      - file: book/beyond
      - file: book/chapters/15_fooling
      - file: book/chapters/16_combining
      - file: book/chapters/16b_confounds
      - file: book/chapters/16c_instead
      - file: book/chapters/17_claims
      - file: book/beyond_quiz
      - file: book/chapters/17b_project
  - caption: Reference
    chapters:
      - file: book/running
      - file: book/your_cohort
      - file: book/chapters/18_recipes
      - file: book/estimators
      - file: book/paper_index
      - file: book/departures
      - file: docs/coverage
      - file: docs/findings
      - file: book/recommended
      - file: book/api
      - file: book/glossary
      - file: book/bibliography
