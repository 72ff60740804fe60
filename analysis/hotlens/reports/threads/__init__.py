"""How long each thread ran, was ready and was blocked."""
