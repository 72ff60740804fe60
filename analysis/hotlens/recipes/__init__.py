"""How to record a trace. Remedies quote it."""
