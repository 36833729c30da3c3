"""From text to tokens, terms and matches of the labels' names."""
