---
- name: Prove each cluster's GPUs
  # With no host in these groups, the first task decides whether localhost may stand in for them.
  hosts: >-
    {{ 'gpu_clusters' if groups.get('gpu_clusters')
       else 'localhost,all' if ansible_limit is defined else 'localhost' }}
  vars:
    _gpuready_groups: [gpu_clusters]
    _gpuready_tests_again: true
  connection: local
  gather_facts: false
  tasks:
    - name: Run the roles
      block:
        - name: Run verify
          ansible.builtin.import_role: {name: gpuready.cluster.verify, rolespec_validate: false}
      always:
        - name: Hand on the verdict and findings
          gpuready.cluster.summary:
          tags: [always]
