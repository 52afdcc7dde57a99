---
# Written by scripts/generate.py.
argument_specs:
  main:
    short_description: Install or adopt Kueue, with a queue for each team
    description:
      - Install or adopt Kueue, with a queue for each team.
      - Each variable has the type raw because the collection checks it, and also takes text, as surveys send.
      - docs/variables.md describes the flat forms, such as gpuready_pool_replicas.
      - 'The role also reads gpuready_cluster_policy and gpuready_gdc: see the role preflight.'
    options:
      gpuready_pools:
        type: raw
        description:
          - GPU pools, by name.
          - The role preflight shows its keys.
      gpuready_mig_strategy:
        type: raw
        description:
          - 'The GPU Operator''s MIG strategy: single or mixed. Default: the live value; on a new install mixed,
            or single if a pool uses MPS.'
          - 'Choices: single, mixed.'
          - Read as type str.
      gpuready_unmanaged:
        type: raw
        description:
          - 'Parts (nfd, operator, cluster_policy, kueue, intel) that another tool manages: they are checked, and
            never written.'
          - 'Choices: nfd, operator, cluster_policy, kueue, intel.'
          - Read as type list.
      gpuready_take_ownership:
        type: raw
        description:
          - Parts (nfd, operator, ...) whose fields are overwritten even if another tool, such as Argo CD, owns
            them.
          - 'Choices: nfd, operator, cluster_policy, kueue, intel.'
          - Read as type list.
      gpuready_chart_repository:
        type: raw
        description:
          - 'With Helm: a mirror that holds every chart. An operator''s own repository or chart takes precedence.'
          - Read as type str.
      gpuready_sandbox:
        type: raw
        description:
          - The GDC Sandbox.
          - The role preflight shows its keys.
      gpuready_gke:
        type: raw
        description:
          - The cluster on Google Kubernetes Engine, and what it needs in Google Cloud.
          - The role preflight shows its keys.
      gpuready_teams:
        type: raw
        description:
          - GPU quotas and queues, by namespace.
        options:
          <name>:
            type: dict
            description: One entry, under a name that you choose.
            options:
              quota:
                type: raw
                description: For each pool a number of GPUs or shares, or a number for each MIG profile, with whole
                  for GPUs that are not partitioned. Everything else is capped at zero. The mapping replaces the
                  last one.
              queue:
                type: bool
                description: 'Give the team a Kueue queue with that quota. Default: false.'
              borrow:
                type: raw
                description: 'With a queue: how much more it may take while other queues leave theirs idle. {} clears
                  it.'
              confine:
                type: bool
                description: 'Admit the team''s GPU pods only if they select one of its pools. Needs Kubernetes
                  1.30 or OpenShift 4.17. Default: false.'
              state:
                type: str
                choices:
                  - present
                  - absent
                description: present (default) or absent, which removes it. Leaving an entry out of the inventory
                  removes nothing.
      gpuready_kueue:
        type: raw
        description:
          - Kueue, for teams with a queue.
        options:
          channel:
            type: str
            description: 'The OLM channel. Default: the catalog''s, or one that holds version.'
          version:
            type: raw
            description: The version to install and stay on. default unpins.
          source:
            type: str
            description: The CatalogSource; name your own for a mirrored catalog.
          source_namespace:
            type: str
            description: 'The CatalogSource''s namespace. Default: openshift-marketplace.'
          namespace:
            type: str
            description: The namespace for a new install.
          approval:
            type: str
            choices:
              - Manual
              - Automatic
            description: 'InstallPlan approval: Manual (default), or Automatic to let OLM upgrade the operator.'
          chart:
            type: str
            description: 'With Helm: the chart, as an oci:// or archive URL or a path.'
          repository:
            type: str
            description: 'With Helm: a chart repository to use in place of upstream''s.'
          values:
            type: dict
            description: 'With Helm: chart values, merged over those that this collection sets.'
          config:
            type: dict
            description: 'On OpenShift: merged over spec.config of the Kueue object.'
      gpuready_jobset:
        type: raw
        description:
          - JobSet, from Helm. It is installed where this is given, and where TCPX needs it.
        options:
          channel:
            type: str
            description: 'The OLM channel. Default: the catalog''s, or one that holds version.'
          version:
            type: raw
            description: The version to install and stay on. default unpins.
          source:
            type: str
            description: The CatalogSource; name your own for a mirrored catalog.
          source_namespace:
            type: str
            description: 'The CatalogSource''s namespace. Default: openshift-marketplace.'
          namespace:
            type: str
            description: The namespace for a new install.
          approval:
            type: str
            choices:
              - Manual
              - Automatic
            description: 'InstallPlan approval: Manual (default), or Automatic to let OLM upgrade the operator.'
          chart:
            type: str
            description: 'With Helm: the chart, as an oci:// or archive URL or a path.'
          repository:
            type: str
            description: 'With Helm: a chart repository to use in place of upstream''s.'
          values:
            type: dict
            description: 'With Helm: chart values, merged over those that this collection sets.'
      gpuready_connection:
        type: raw
        description:
          - 'kubernetes.core''s options. Default: K8S_AUTH_*, else the kubeconfig.'
          - The role preflight shows its keys.
      gpuready_platform:
        type: raw
        description:
          - 'The kind of cluster: auto (default), openshift, kubernetes, gke, gdc or gdc_sandbox.'
          - 'Choices: auto, openshift, kubernetes, gdc_sandbox, gdc, gke.'
          - Read as type str.
      gpuready_cluster_id:
        type: raw
        description:
          - The infrastructure name or kube-system's UID. Any other cluster is refused.
          - Read as type str.
      gpuready_pool:
        type: raw
        description:
          - The pool that gpuready_pool_<key> sets, and that park, unpark and verify touch.
          - Read as type str.
      gpuready_max_gpus:
        type: raw
        description:
          - Refuse a plan that could exceed this many GPUs.
          - Read as type int.
      gpuready_disruption:
        type: raw
        description:
          - 'What to do when a change would hit running GPU pods: refuse (default), wait or drain.'
          - 'Choices: refuse, wait, drain.'
          - Read as type str.
      gpuready_fail_on:
        type: raw
        description:
          - 'Also fail the job on these outcomes: drift, unverified.'
          - 'Choices: drift, unverified.'
          - Read as type list.
      gpuready_timeout:
        type: raw
        description:
          - 'Seconds that one step may take, such as a node of a roll. Default: 1800.'
          - Read as type int.
      gpuready_output_dir:
        type: raw
        description:
          - 'The folder for reports, rendered files and snapshots, relative to where ansible-playbook was started.
            Default: out.'
          - Read as type str.
      gpuready_wait:
        type: raw
        description:
          - 'false: a role starts its work and returns, and a later role finishes it. Default: true.'
          - Read as type bool.
