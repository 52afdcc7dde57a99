"""Installs operators through OLM and Helm, and Node Feature Discovery with them."""
