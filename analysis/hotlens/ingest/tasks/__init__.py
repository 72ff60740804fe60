"""Logical stacks and the metric `latency`, from the tasks of any runtime."""
