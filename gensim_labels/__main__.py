"""`python -m gensim_labels` is the `gensim-labels` command."""

from gensim_labels.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
