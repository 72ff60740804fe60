"""Why one GC pause was long."""
