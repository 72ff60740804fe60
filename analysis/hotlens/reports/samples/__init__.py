"""The hottest functions and stacks, the call tree, callers and callees."""
