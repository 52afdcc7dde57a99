---
- name: Export the inventory of each cluster
  # With no host in these groups, the first task decides whether localhost may stand in for them.
  hosts: >-
    {{ 'gpu_clusters' if groups.get('gpu_clusters')
       else 'localhost,all' if ansible_limit is defined else 'localhost' }}
  vars:
    _gpuready_groups: [gpu_clusters]
  connection: local
  gather_facts: false
  tasks:
    - name: Run the roles
      block:
        - name: Run export
          ansible.builtin.import_role: {name: gpuready.cluster.export, rolespec_validate: false}
      always:
        - name: Hand on the verdict and findings
          gpuready.cluster.summary:
          tags: [always]
