"""What the finders of secrets share. It is loaded for every text, so it holds no pattern."""

Span = tuple[int, int]
# Nothing more is loaded or compiled for a text without one of these: that would take longer than a write.
NAME_PARTS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "sig", "cookie", "sess", "identified")
