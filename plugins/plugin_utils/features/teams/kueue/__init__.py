"""Kueue: its installation, the flavors and queues that follow from pools and teams, and their proof."""
