"""Pure functions from a Snapshot to findings. A module registers its rules by listing them in RULES."""
