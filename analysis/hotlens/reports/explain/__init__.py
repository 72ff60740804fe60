"""Why one GC pause was long.

phases.py follows each GC thread through the pause, and causes.py divides the pause among its causes.
explanation.py gathers that for one GC. heap_times.py and culprits.py turn it into figures, and verdict.py
into words.
"""
