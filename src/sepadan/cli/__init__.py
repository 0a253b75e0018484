"""The command line. No other code imports Hydra."""
