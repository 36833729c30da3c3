# `mkdocs serve` shows the manual, and `mkdocs build` writes it to build/site.
site_name: gensim_labels
site_dir: build/site
strict: true
use_directory_urls: false # so that the site also opens from a folder

theme:
  name: readthedocs
  navigation_depth: 3
extra_css: [docs/site.css]

hooks: [docs/site_files.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            show_bases: false
            show_docstring_modules: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            separate_signature: true
            merge_init_into_class: true

markdown_extensions:
  - pymdownx.highlight: { use_pygments: false } # the theme colours the code
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

# Paths start at the top of the repository.
nav:
  - Home: README.md
  - Contents: docs/index.md
  - Getting started:
      - Installing: docs/install.md
      - From two CSV files to a model: docs/tutorial.md
      - For gensim users: docs/tutorial-gensim.md
  - Tagging:
      - Train a Tagger: docs/tagger.md
      - Start with no labels: docs/mentions.md
      - Choose a threshold: docs/thresholds.md
      - Correct and update: docs/upkeep.md
      - Spellings and languages: docs/text.md
      - Add a pretrained encoder: docs/encoder.md
      - Share a model: docs/sharing.md
      - Evaluate: docs/evaluation.md
  - Label vectors and vocabularies:
      - Train a Label2Vec: docs/label2vec.md
      - Train an AiTextML: docs/aitextml.md
      - Draw pictures: docs/plots.md
      - Audit a vocabulary: docs/audit.md
      - Repeat the papers' experiments: data_scripts/README.md
  - In your workflow:
      - Read your files: docs/formats.md
      - Use the command: docs/command.md
      - Review in a spreadsheet: docs/review.md
      - Work in a browser: docs/page.md
      - Index for a catalogue: docs/catalogue.md
      - Write subjects into records: docs/records.md
      - Serve a model: docs/service.md
      - Move from Annif: docs/annif.md
      - Use scikit-learn: docs/sklearn.md
      - Work at scale: docs/scale.md
  - Reference:
      - Glossary: docs/glossary.md
      - API overview: docs/api.md
      - API:
          - Tagger: docs/reference/tagger.md
          - Label2Vec: docs/reference/label2vec.md
          - AiTextML: docs/reference/aitextml.md
          - Vocabularies: docs/reference/vocabularies.md
          - Documents and files: docs/reference/documents.md
          - Evaluation and audits: docs/reference/evaluation.md
          - Plots: docs/reference/plots.md
          - Integrations: docs/reference/integrations.md
          - Errors: docs/reference/errors.md
      - The model file: docs/model-file.md
      - Benchmarks:
          - Method and corpora: docs/benchmarks/README.md
          - Tagger: docs/benchmarks/tagger.md
          - Public benchmarks: docs/benchmarks/public.md
          - Pretrained encoders: docs/benchmarks/encoder.md
          - Label2Vec: docs/benchmarks/label2vec.md
          - AiTextML: docs/benchmarks/aitextml.md
          - Audits: docs/benchmarks/audit.md
          - The service: docs/benchmarks/service.md
          - Readers: docs/benchmarks/readers.md
          - Dask: docs/benchmarks/distributed.md
      - Architecture: docs/architecture.md
      - Changelog: CHANGELOG.md
