"""Samples .NET processes through the Linux kernel, without root and without the program `perf`."""
