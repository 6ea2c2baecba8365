"""Throwaway networks, and the programs that run in them, for tests and benchmarks."""
