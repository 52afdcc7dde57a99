"""OpenShift, and its MachineSets on the clouds in `clouds/`."""
