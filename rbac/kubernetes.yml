# The rights that a run needs on plain Kubernetes. docs/kubernetes.md says which of these roles to bind.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready}
rules:
  # The record, MIG and sharing settings, and the proof.
  - apiGroups: [""]
    resources: [configmaps, namespaces]
    verbs: &own [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # The proof's pods run at a priority below any user's.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: *own
  # One run at a time.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [gpuready]
    verbs: [get, patch, delete]
  # The operators' settings.
  - apiGroups: [nvidia.com]
    resources: [clusterpolicies, nvidiadrivers]
    verbs: *own
  - apiGroups: [deviceplugin.intel.com]
    resources: [gpudeviceplugins]
    verbs: *own
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules]
    verbs: *own
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheusrules]
    verbs: *own
  # What waits and diagnosis read.
  - apiGroups: [""]
    resources: [events, limitranges, replicationcontrollers, resourcequotas]
    verbs: &read [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: *read
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: *read
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeatures]
    verbs: *read
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests]
    verbs: *read
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: *read
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: *read
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *read
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: *read
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: *read
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: *read
  - apiGroups: [nvidia.com, kueue.x-k8s.io, jobset.x-k8s.io]
    resources: ["*"]
    verbs: *read
  # Plain Kubernetes serves none of these. A run tells so only if it may ask.
  - apiGroups:
      - autoscaling.openshift.io
      - config.openshift.io
      - image.openshift.io
      - machine.openshift.io
      - networking.gke.io
      - nfd.openshift.io
      - operators.coreos.com
      - packages.operators.coreos.com
    resources: ["*"]
    verbs: *read
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready-proof}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready-teams}
rules:
  - apiGroups: [""]
    resources: [pods, resourcequotas]
    verbs: &own [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *own
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, localqueues, resourceflavors, topologies]
    verbs: *own
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: *own
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready-helm}
rules:
  # Helm keeps each release in Secrets. The rest is what the charts hold.
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: &install [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments]
    verbs: *install
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *install
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *install
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: *install
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: *install
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: *install
  - apiGroups: [cert-manager.io]
    resources: [certificates, issuers]
    verbs: *install
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: *install
  # A chart gives its operator rights that this user does not hold.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, roles]
    verbs: [bind, escalate]
  # teardown deletes an operator's namespace only once it has seen that nothing else is in it.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  # teardown removes an operator only once it has seen that nobody else has objects of its kinds.
  - apiGroups:
      - acme.cert-manager.io
      - cert-manager.io
      - deviceplugin.intel.com
      - fpga.intel.com
      - nfd.k8s-sigs.io
      - resource.nvidia.com
    resources: ["*"]
    verbs: [watch]
