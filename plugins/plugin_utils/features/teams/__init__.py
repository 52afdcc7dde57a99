"""Teams' quotas, queues and confinement to their pools."""
