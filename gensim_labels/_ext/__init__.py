"""The compiled kernels, built from ext/. They trust their arguments: callers validate."""
