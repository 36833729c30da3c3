"""The joint space of terms and labels, and its training."""
