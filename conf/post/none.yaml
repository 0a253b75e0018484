# The vectors as the encoder gives them
{}
