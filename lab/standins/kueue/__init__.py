"""Kueue 0.17.1. It runs while a Deployment of its image is available, and reads the `*-manager-config` beside it.

Jobs, JobSets and Pods (those of Deployments and StatefulSets too) that name a queue, or whose namespace has a
LocalQueue called `default`, are held until their Workload is admitted. It speaks the newest version that is served.
Preemption, fair sharing, cohort hierarchies, the running of admission checks and the conversion webhook are left out.
With a topology it checks that the pods fit, and leaves the choice of nodes to the scheduler.
"""
