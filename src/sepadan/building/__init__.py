"""Building a new data set: audit, mine pairs, hand out sheets, merge them."""
