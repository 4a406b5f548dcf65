"""Rules that act: which are in force, what they match, and the model that judges a change by them."""
