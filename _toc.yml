format: jb-book
root: book/index
parts:
  - caption: MERMAIDE
    chapters:
      - file: notebooks/mermaide_figures_4_6
      - file: notebooks/mermaide_table_5
      - file: notebooks/mermaide_from_scratch
      - file: notebooks/mermaide_stackelberg
      - file: notebooks/mermaide_table_6
      - file: notebooks/mermaide_table_7
      - file: notebooks/mermaide_baselines
      - file: notebooks/mermaide_meta_learning
  - caption: RL2RL
    chapters:
      - file: notebooks/rl2rl_from_scratch
      - file: notebooks/rl2rl_table_1
      - file: notebooks/rl2rl_figure_2
      - file: notebooks/rl2rl_figure_3
      - file: notebooks/rl2rl_worlds
  - caption: Beyond the papers
    chapters:
      - file: notebooks/leaderboard
      - file: notebooks/stronger_principal
      - file: notebooks/generalist
      - file: notebooks/among_strangers
      - file: notebooks/rl2rl_leaderboard
      - file: notebooks/your_own_agent
  - caption: Reference
    chapters:
      - file: book/class
      - file: book/notation
      - file: notebooks/assumptions
      - file: notebooks/errata
      - file: book/related-work
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/manual/getting-started
      - file: book/manual/parameters
      - file: book/manual/batch
      - file: book/manual/run-store
      - file: book/manual/binder
      - file: book/manual/your-own
      - file: book/manual/variants
      - file: book/manual/shots
      - file: book/manual/learners
      - file: book/manual/worlds
      - file: book/manual/gymnasium
      - file: book/manual/architecture
      - file: book/manual/speed
      - file: book/manual/authors
      - file: book/manual/api
