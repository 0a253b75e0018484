"""What is asked of an encoder. Each task returns predictions item by item."""
