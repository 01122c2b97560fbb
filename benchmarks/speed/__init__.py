"""What memory costs, beside the peers. Run it with `python -m benchmarks.speed`."""
