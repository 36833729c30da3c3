"""From the evidence to probabilities and thresholds."""
