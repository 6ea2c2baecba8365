"""Benchmarks of whole servers, driven over a veth. bench/run is the way in."""
