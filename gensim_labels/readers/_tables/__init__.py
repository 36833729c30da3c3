"""Tables in any format: their rows, their headers, and the labels or documents in them."""
