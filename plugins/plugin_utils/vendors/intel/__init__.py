"""Intel GPUs, through Intel's device plugins operator."""
