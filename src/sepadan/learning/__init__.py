"""What all training shares: the loop, losses, network set-up and the model folder."""
