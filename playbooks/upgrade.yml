---
- name: Upgrade each cluster's GPU operators
  # With no host in these groups, the first task decides whether localhost may stand in for them.
  hosts: >-
    {{ _gpuready_groups | select('in', groups) | list if groups.get('gpu_canaries') or groups.get('gpu_clusters')
       else 'localhost,all' if ansible_limit is defined else 'localhost' }}
  vars:
    _gpuready_groups: [gpu_canaries, gpu_clusters]
  # Each canary alone, then all the rest. Ansible stops after a batch that fails whole, so only a canary stops others.
  serial: "{{ [1] * (groups.gpu_canaries | default([]) | intersect(ansible_play_hosts_all) | length) * (not ansible_check_mode) + [0] }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Run the roles
      block:
        - name: Run upgrade
          ansible.builtin.import_role: {name: gpuready.cluster.upgrade, rolespec_validate: false}
      always:
        - name: Hand on the verdict and findings
          gpuready.cluster.summary:
          tags: [always]
