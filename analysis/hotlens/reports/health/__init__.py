"""What a trace holds and lacks, and how far it can be trusted."""
