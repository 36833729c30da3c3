"""What the other folders work on: documents as arrays, the labels' counts, and a call's options."""
