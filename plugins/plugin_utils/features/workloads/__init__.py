"""Users' own workloads, on any platform."""
