"""Proves each node with a GPU workload."""
