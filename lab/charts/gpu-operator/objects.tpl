{{- $operator := .Values.operator }}
{{- $driver := .Values.driver }}
{{- $manager := dict "name" "DRIVER_MANAGER_IMAGE" "value" (print $driver.manager.repository "/" $driver.manager.image ":" $driver.manager.version) }}
{{- include "workload" (dict "root" . "pod" $operator "name" "gpu-operator"
  "image" (print $operator.repository "/" $operator.image ":" ($operator.version | default .Chart.AppVersion))
  "labels" (dict "app" "gpu-operator" "app.kubernetes.io/component" "gpu-operator")
  "container" (dict "name" "gpu-operator" "command" (list "gpu-operator") "env" (list $manager))) }}

{{- /* As in NVIDIA's chart, only these values reach the ClusterPolicy. Any other is dropped without a word. */}}
{{- $spec := pick .Values "psa" "cdi" "hostPaths" "sandboxWorkloads" }}
{{- $_ := set $spec "mig" (pick .Values.mig "strategy") }}
{{- $_ := set $spec "operator" (pick $operator "runtimeClass" "use_ocp_driver_toolkit") }}
{{- $_ := set $spec "daemonsets" (pick .Values.daemonsets "labels" "annotations" "tolerations" "priorityClassName" "updateStrategy" "rollingUpdate") }}
{{- range $name, $more := dict
  "driver" (list "kernelModuleType" "usePrecompiled" "rdma" "manager" "startupProbe" "repoConfig" "certConfig" "licensingConfig" "kernelModuleConfig"
    "livenessProbe" "readinessProbe" "secretEnv" "virtualTopology" "hostNetwork")
  "validator" (list "plugin" "cuda" "driver" "toolkit") "toolkit" (list "installDir") "dcgmExporter" (list "serviceMonitor")
  "migManager" (list "gpuClientsConfig") "devicePlugin" list "dcgm" list "gfd" list "nodeStatusExporter" list "gds" list "gdrcopy" list }}
{{- $operand := dict }}
{{- range concat $more (list "enabled" "repository" "image" "version" "imagePullPolicy" "imagePullSecrets" "resources" "env" "args") }}
{{- $_ := set $operand . (get (get $.Values $name) .) }}
{{- end }}
{{- $_ := set $spec $name (include "given" $operand | fromJson) }}
{{- end }}
{{- $upgrade := pick $driver.upgradePolicy "autoUpgrade" "maxParallelUpgrades" "maxUnavailable" "waitForCompletion" "drain" }}
{{- $_ := set $spec.driver "upgradePolicy" (set $upgrade "podDeletion" $driver.upgradePolicy.gpuPodDeletion) }}
{{- $_ := set $spec.driver "useNvidiaDriverCRD" $driver.nvidiaDriverCRD.enabled }}
{{- range $name := list "devicePlugin" "migManager" "dcgmExporter" }}
{{- $config := (get $.Values $name).config | default dict }}
{{- if or $config.name (eq $name "migManager") }}
{{- $_ := set (get $spec $name) "config" (include "given" (pick $config "name" "default") | fromJson) }}
{{- end }}
{{- if and $config.create $config.data }}
{{- include "configmap" (dict "root" $ "name" $config.name "data" $config.data) }}
{{- end }}
{{- end }}
---
apiVersion: nvidia.com/v1
kind: ClusterPolicy
metadata:
  name: cluster-policy
spec: {{ toJson $spec }}

{{- if and $driver.nvidiaDriverCRD.enabled $driver.nvidiaDriverCRD.deployDefaultCR }}
{{- $default := merge (pick $driver "repository" "image" "version" "kernelModuleType" "usePrecompiled" "rdma" "env")
  (pick $driver.nvidiaDriverCRD "driverType" "nodeSelector") (pick .Values.daemonsets "tolerations") }}
{{- if semverCompare ">=26.7.0" .Chart.Version }}{{ $_ := set $default "default" true }}{{ end }}
---
apiVersion: nvidia.com/v1alpha1
kind: NVIDIADriver
metadata:
  name: default
spec: {{ include "given" $default }}
{{- end }}
