"""MachineSets on AWS."""
