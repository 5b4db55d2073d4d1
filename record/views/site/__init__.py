"""The static site: pages that open from disk and load nothing from anywhere else."""
