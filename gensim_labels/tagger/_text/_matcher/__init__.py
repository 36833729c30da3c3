"""Find the labels' names in a text, as people write them."""
