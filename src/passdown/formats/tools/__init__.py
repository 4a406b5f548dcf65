"""The memories that other tools keep. Each module reads one tool's, and `known` lists them."""
