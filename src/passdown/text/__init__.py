"""Words, sentences, code fences, error output, and the English cues by which a text is judged."""
