"""Recording Node. The .cjs files run inside the recorded processes."""
