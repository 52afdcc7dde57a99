---
galaxy_info:
  author: gpuready maintainers
  description: Write the inventory that describes a cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
