---
namespace: gpuready
name: cluster
version: 0.1.0
readme: README.md
authors:
  - gpuready maintainers
description: Takes a cluster from no GPUs to GPUs proven by a workload, and keeps it there.
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, kubernetes, openshift, gpu, nvidia]
repository: ""  # the project has no public one yet. Galaxy asks for it, so set it before publishing there
dependencies:
  kubernetes.core: ">=6.2.0"
build_ignore:
  - ".*"
  - "*/__pycache__"
  - ansible.cfg
  - collections
  - dist
  - extensions
  - lab
  - Makefile
  - out
  - playbooks/collections
  - pyproject.toml
  - requirements-dev.txt
  - scripts
  - site.yml
  - tests
