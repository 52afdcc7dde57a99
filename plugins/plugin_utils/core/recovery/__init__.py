"""Rebuilds a lost record from what the cluster holds."""
