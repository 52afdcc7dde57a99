"""What the pools cost, the summary of a plan, and `gpuready_max_cost`."""
