"""Each timed job beside its peers. `python -m benchmarks [TOPIC...]` runs them."""
