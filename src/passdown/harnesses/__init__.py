"""One package for each harness. `protocol` says what each must offer, and `registry` finds them."""
