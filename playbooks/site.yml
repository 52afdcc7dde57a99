---
- name: Take each cluster to proven GPUs
  # With no host in these groups, the first task decides whether localhost may stand in for them.
  hosts: >-
    {{ _gpuready_groups | select('in', groups) | list if groups.get('gpu_canaries') or groups.get('gpu_clusters')
       else 'localhost,all' if ansible_limit is defined else 'localhost' }}
  vars:
    _gpuready_groups: [gpu_canaries, gpu_clusters]
    _gpuready_tagged_roles: true
  # Each canary alone, then all the rest. Ansible stops after a batch that fails whole, so only a canary stops others.
  serial: "{{ [1] * (groups.gpu_canaries | default([]) | intersect(ansible_play_hosts_all) | length) * (not ansible_check_mode) + [0] }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Run the roles
      block:
        - name: Run preflight
          ansible.builtin.import_role: {name: gpuready.cluster.preflight, rolespec_validate: false}
          tags: [always]
        - name: Start the machines and the operators together
          vars:
            gpuready_wait: false
          block:
            - name: Run gke_cluster
              ansible.builtin.import_role: {name: gpuready.cluster.gke_cluster, rolespec_validate: false}
            - name: Run machineset
              ansible.builtin.import_role: {name: gpuready.cluster.machineset, rolespec_validate: false}
            - name: Run gdc_node_pool
              ansible.builtin.import_role: {name: gpuready.cluster.gdc_node_pool, rolespec_validate: false}
            - name: Run nfd
              ansible.builtin.import_role: {name: gpuready.cluster.nfd, rolespec_validate: false}
            - name: Run gpu_operator
              ansible.builtin.import_role: {name: gpuready.cluster.gpu_operator, rolespec_validate: false}
        - name: Wait for nfd
          ansible.builtin.import_role: {name: gpuready.cluster.nfd, tasks_from: wait, rolespec_validate: false}
        - name: Wait for gpu_operator
          ansible.builtin.import_role: {name: gpuready.cluster.gpu_operator, tasks_from: wait, rolespec_validate: false}
        - name: Start the other parts, and leave the waiting to verify
          vars:
            gpuready_wait: false
          block:
            - name: Run cluster_policy
              ansible.builtin.import_role: {name: gpuready.cluster.cluster_policy, rolespec_validate: false}
            - name: Run intel_gpu
              ansible.builtin.import_role: {name: gpuready.cluster.intel_gpu, rolespec_validate: false}
            - name: Run gke_nccl
              ansible.builtin.import_role: {name: gpuready.cluster.gke_nccl, rolespec_validate: false}
            - name: Run gdc_sandbox
              ansible.builtin.import_role: {name: gpuready.cluster.gdc_sandbox, rolespec_validate: false}
            - name: Run quota
              ansible.builtin.import_role: {name: gpuready.cluster.quota, rolespec_validate: false}
            - name: Run kueue
              ansible.builtin.import_role: {name: gpuready.cluster.kueue, rolespec_validate: false}
            - name: Run monitoring
              ansible.builtin.import_role: {name: gpuready.cluster.monitoring, rolespec_validate: false}
        - name: Run verify
          ansible.builtin.import_role: {name: gpuready.cluster.verify, rolespec_validate: false}
        - name: Run workloads
          ansible.builtin.import_role: {name: gpuready.cluster.workloads, rolespec_validate: false}
        - name: Wait for any work that is left, and print the result
          gpuready.cluster.operate:
            operation: finish
          tags: [always]
      always:
        - name: Hand on the verdict and findings
          gpuready.cluster.summary:
          tags: [always]
