"""Internal. From a path to a mapped Trace: containers, the child process and the cache."""
