"""Finding what keeps going wrong in past transcripts, and whether lessons stop it."""
