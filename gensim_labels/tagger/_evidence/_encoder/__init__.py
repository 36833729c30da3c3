"""All that concerns the optional pretrained encoder."""
