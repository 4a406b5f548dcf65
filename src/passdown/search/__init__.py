"""Finding things: words, ranking and meaning."""
