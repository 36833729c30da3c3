"""The web page: its files, and what it shows. The service and `plots.explorer` both use it."""
