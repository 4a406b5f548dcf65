# Written by Passdown
policy:
  allow_implicit_invocation: false
