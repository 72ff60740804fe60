"""The trace view's flame graph, function table and tooltips."""
