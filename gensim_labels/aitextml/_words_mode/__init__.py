"""The default mode, in which documents and labels are built from their words."""
