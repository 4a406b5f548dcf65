"""The files in which Passdown's own memory goes out and comes in."""
