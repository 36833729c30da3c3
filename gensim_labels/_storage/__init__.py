"""The model file, its migrations, and checkpoints."""
