"""Installs, upgrades and removes an operator through OLM."""
