"""What the tests and the benchmarks share: throwaway projects, the real harnesses, a scripted model, public data."""
