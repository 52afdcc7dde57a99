# Written by scripts/generate_rbac.py. For OpenShift: oc apply -f aap/rbac.yml
# gpuready-teams may start pods in any namespace. Leave it out if you use no gpuready_teams or gpuready_workloads.
---
apiVersion: v1
kind: Namespace
metadata:
  name: gpuready
  annotations: {openshift.io/node-selector: ''}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpuready, namespace: gpuready}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready}
rules:
  - apiGroups: ['']
    resources: [configmaps, namespaces]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: ['']
    resources: [events, limitranges, replicationcontrollers, resourcequotas]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, patch, watch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [delete, list, watch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [autoscaling.openshift.io]
    resources: [clusterautoscalers]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [autoscaling.openshift.io]
    resources: [machineautoscalers]
    verbs: [list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  - apiGroups: [cloudcredential.openshift.io]
    resources: [credentialsrequests]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions, infrastructures, schedulers]
    verbs: [list, watch]
  - apiGroups: [deviceplugin.intel.com]
    resources: [dlbdeviceplugins, dsadeviceplugins, fpgadeviceplugins, iaadeviceplugins, npudeviceplugins, qatdeviceplugins, sgxdeviceplugins]
    verbs: [list, watch]
  - apiGroups: [deviceplugin.intel.com]
    resources: [gpudeviceplugins]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [fpga.intel.com]
    resources: [acceleratorfunctions, fpgaregions]
    verbs: [list, watch]
  - apiGroups: [image.openshift.io]
    resources: [imagestreams]
    verbs: [list, watch]
  - apiGroups: [infrastructure.opendatahub.io]
    resources: [hardwareprofiles]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, watch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [admissionchecks, clusterqueues, localqueues, multikueueclusters, resourceflavors, topologies, workloads]
    verbs: [list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machines, machinesets]
    verbs: [list, watch]
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheusrules]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [networking.gke.io]
    resources: [gkenetworkparamsets, networks]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturegroups, nodefeatures]
    verbs: [list, watch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [nfd.openshift.io]
    resources: [nodefeaturediscoveries, nodefeaturerules]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [nfd.openshift.io]
    resources: [nodefeaturegroups]
    verbs: [list, watch]
  - apiGroups: [nvidia.com]
    resources: [clusterpolicies, nvidiadrivers]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [nvidia.com]
    resources: [gpuclusters]
    verbs: [list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources]
    verbs: [list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions, installplans]
    verbs: [delete, get, list, patch, watch]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups, subscriptions]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [resource.nvidia.com]
    resources: [computedomains]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [create, delete, get, list, patch, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuready}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuready}
subjects:
  - {kind: ServiceAccount, name: gpuready, namespace: gpuready}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpuready, namespace: default}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, delete, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpuready, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpuready}
subjects:
  - {kind: ServiceAccount, name: gpuready, namespace: gpuready}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpuready, namespace: gpuready}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpuready, namespace: gpuready}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpuready}
subjects:
  - {kind: ServiceAccount, name: gpuready, namespace: gpuready}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpuready, namespace: openshift-machine-api}
rules:
  - apiGroups: [autoscaling.openshift.io]
    resources: [machineautoscalers]
    verbs: [create, delete, get, patch]
  - apiGroups: [machine.openshift.io]
    resources: [machinehealthchecks]
    verbs: [list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machines]
    verbs: [delete, get, patch]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets]
    verbs: [create, delete, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpuready, namespace: openshift-machine-api}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpuready}
subjects:
  - {kind: ServiceAccount, name: gpuready, namespace: gpuready}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuready-teams}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [create]
  - apiGroups: ['']
    resources: [resourcequotas]
    verbs: [create, delete, get, patch]
  - apiGroups: [acme.cert-manager.io]
    resources: [challenges, orders]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete, get, patch]
  - apiGroups: [cert-manager.io]
    resources: [certificaterequests, certificates, clusterissuers, issuers]
    verbs: [list, watch]
  - apiGroups: [dscinitialization.opendatahub.io]
    resources: [dscinitializations]
    verbs: [list, watch]
  - apiGroups: [infrastructure.opendatahub.io]
    resources: [hardwareprofiles]
    verbs: [create, delete, get, patch]
  - apiGroups: [kueue.openshift.io]
    resources: [kueues]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, localqueues, resourceflavors, topologies]
    verbs: [create, delete, get, patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [cohorts, multikueueconfigs, provisioningrequestconfigs, workloadpriorityclasses]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuready-teams}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuready-teams}
subjects:
  - {kind: ServiceAccount, name: gpuready, namespace: gpuready}
