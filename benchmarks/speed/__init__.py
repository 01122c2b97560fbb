"""Times every interface beside the peers. Run it with `python -m benchmarks.speed`."""
