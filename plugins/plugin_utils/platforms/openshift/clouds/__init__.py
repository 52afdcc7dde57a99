"""One package for each cloud on which pools can buy machines. Each has a `Cloud`, listed in catalog.py."""
