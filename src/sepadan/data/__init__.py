"""From a file, a folder, the Hub or a data frame to a `Dataset`."""
