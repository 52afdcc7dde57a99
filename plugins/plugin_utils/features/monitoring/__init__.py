"""Alerts and the console's dashboard."""
