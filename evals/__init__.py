"""The evaluation harness, its suites and the benchmarks."""
