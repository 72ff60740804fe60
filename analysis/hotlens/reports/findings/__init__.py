"""What is wrong in a trace, worst first."""
