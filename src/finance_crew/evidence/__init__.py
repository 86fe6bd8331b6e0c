"""What a run knows, and the check that a draft says nothing else."""
