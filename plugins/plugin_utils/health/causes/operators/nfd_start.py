"""Why Node Feature Discovery's programs do not get going, or cannot write what they have found."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_NFD = {"part": "NFD"}

ROWS = printed_by(
    "kubernetes-sigs/node-feature-discovery",
    Cause(
        "nfd-config-invalid",
        r"cannot unmarshal number into Go struct field \S*?(?P<field>\w+) of type string",
        "NFD's {field} has a number where it needs a string, as when a PCI class or id is not in quotes.",
        'Quote each value, such as "03" or "0302", and delete the pod.',
        "json: cannot unmarshal number into Go struct field Config.deviceClassWhitelist of type string",
        DECISIVE,
        given=_NFD,
    ),
    Cause(
        "host-limit",
        r"failed to watch\b.*no space left on device",
        "The node has run out of inotify watches, which the kernel reports as a lack of space. No disk is full.",
        "Raise the sysctl fs.inotify.max_user_watches on the node.",
        'failed to watch: "/etc/kubernetes/node-feature-discovery"; no space left on device',
        DECISIVE,
        given=_NFD,
    ),
    Cause(
        "probe-failing",
        r"(?P<probe>Startup|Liveness) probe failed.*(failed to connect service|connection refused)",
        "The kubelet kills the NFD worker, because its {probe} probe gets no answer. The probes' port and protocol "
        "have changed between releases, so most likely the image ({image}) is not of the chart's release.",
        "Use the image and the chart of one release. If they are, let the node reach the pod's port, and raise the "
        "worker's CPU limit or the probe's failureThreshold.",
        'Liveness probe failed: timeout: failed to connect service "10.0.0.4:8082" within 1s',
        VAGUE,
        given={"part": "NFD worker", "exit": "^(137|143|0|2)$"},
    ),
    Cause(
        "nfd-unreachable",
        r"informer cache failed to sync",
        "NFD gives up reading its objects from the API server. Most likely its CRDs or its role are of an older "
        "release: `helm upgrade` does not update CRDs.",
        "Apply the CRDs and RBAC of the image's release. If they are current, check that the pod reaches the API "
        "server.",
        "failed to initialize CRD controller: informer cache failed to sync resource *v1alpha1.NodeFeature",
        VAGUE,
        given=_NFD,
    ),
    Cause(
        "nfd-label-refused",
        r"metadata\.labels: Invalid value.*must be no more than 63",
        "A label's name or value is longer than 63 characters, so the API server refuses all of NFD's changes to the "
        "node.",
        "Shorten it in the rule or the features.d file that sets it, or upgrade NFD, which then drops only that label.",
        'Node "a" is invalid: metadata.labels: Invalid value: "b": must be no more than 63 characters',
        given=_NFD,
        lasting=True,
    ),
    Cause(
        "nfd-rule-invalid",
        r"failed to process rule.*feature \W{1,2}(?P<feature>[\w.]+)\W{1,2} not available",
        "A NodeFeatureRule asks for the feature {feature}, which the node's worker does not report: the name is "
        "wrong, or its source is off.",
        "Use a name from `kubectl get nodefeature -o yaml`, such as pci.device, and keep its source in the worker's "
        "core.featureSources.",
        '"failed to process rule" err="feature \\"pci.devices\\" not available"',
        given=_NFD,
    ),
    Cause(
        "nfd-label-refused",
        r"features?\W.*file size limit exceeded",
        "The NFD worker skips a file in the host's features.d folder that is too large, so its labels are not set.",
        "Shorten or split the file.",
        '"skipping too big features file" err="file size limit exceeded: 70000 bytes > 65536 bytes"',
        GENERIC,
        given={"part": "NFD worker"},
    ),
    Cause(
        "nfd-config-invalid",
        r"NodeFeature object.*request (is|entity) too large",
        "The node's NodeFeature is larger than the API server stores, so the node gets no labels.",
        "Leave sources that nothing uses, such as network or storage, out of the worker's core.featureSources.",
        'failed to create NodeFeature object "a": etcdserver: request is too large',
        given=_NFD,
    ),
    Cause(
        "nfd-label-refused",
        r"create NodeFeature object.*metadata\.labels: Invalid value.*no more than 63",
        "The node's name is longer than 63 characters, and the NFD worker must put it in a label of its NodeFeature.",
        "Give the node a shorter name, as with the kubelet's --hostname-override.",
        'failed to create NodeFeature object "a": metadata.labels: Invalid value: must be no more than 63 characters',
        DECISIVE,
        given=_NFD,
    ),
    Cause(
        "nfd-config-invalid",
        r"maximum number of concurrent labelers should be",
        "The NFD master's nfdApiParallelism is not above 0.",
        "Remove that setting, or raise it.",
        "the maximum number of concurrent labelers should be a non-zero positive number",
    ),
    Cause(
        "nfd-config-invalid",
        r"failed to parse -options",
        "NFD cannot parse the settings in its -options argument.",
        "Give them as one JSON object, or move them to its configuration file.",
        "failed to parse -options: error converting YAML to JSON",
        given=_NFD,
    ),
    Cause(
        "nfd-rule-invalid",
        r"ignoring taint\W.*(namespace.{0,80}not allowed|unprefixed keys)",
        "The NFD master drops a rule's taint, whose key has no prefix, or one of Kubernetes' own.",
        "Use the prefix feature.node.kubernetes.io, or a domain of yours.",
        '"ignoring taint" err="namespace is not allowed" taint="node.kubernetes.io/gpu"',
        given=_NFD,
    ),
    Cause(
        "nfd-rule-invalid",
        r"failed to create extended resources",
        "The NFD master drops a rule's extended resource: its prefix is not allowed, or its value is no quantity on a"
        " node.",
        "Correct it, and make the rule match only nodes that have the feature which its value names.",
        '"failed to create extended resources" err="invalid value"',
        GENERIC,
        given=_NFD,
    ),
    Cause(
        "nfd-label-refused",
        r"failed to determine node name for object",
        "The NFD master ignores a NodeFeature that does not say which node it is for.",
        "Give it the label nfd.node.kubernetes.io/node-name.",
        '"failed to determine node name for object"',
        GENERIC,
        given=_NFD,
    ),
    Cause(
        "nfd-unreachable",
        r"failed to list \*v1alpha1\.NodeFeature: (?=.*(stream error|time(d ?)?out|deadline|too many requests|EOF))",
        "The NFD master's list of all NodeFeatures times out or is cut off, as in a very large cluster. Before 0.16.1 "
        "it does not wait for that list, so it most likely takes the nodes to have no features and removes their "
        "labels.",
        "Upgrade NFD to 0.17.0 or later, which waits for the list and reads it in pages.",
        'failed to list *v1alpha1.NodeFeature: context deadline exceeded\n"node updated" nodeName="a"',
        also="node updated",
        given={"part": "NFD master", "image": r":v0\.15\.|:v0\.(14\.|16\.0\b)"},
    ),
    Cause(
        "nfd-unreachable",
        r"failed to list \*v1alpha1\.NodeFeature: stream error when reading response body",
        "The NFD master's list of all NodeFeatures times out, so it labels no new node. Before 0.17.0 it asks for "
        "them in one piece, which fails with thousands of nodes.",
        "Upgrade NFD. Until then, delete the NodeFeatures of nodes that are gone, and turn off unused sources.",
        "failed to list *v1alpha1.NodeFeature: stream error when reading response body, may be caused by closed",
        unless="node updated",
        given={"part": "NFD master"},
        against={"image": r":v0\.(1[7-9]|[2-9]\d)\."},
    ),
    Cause(
        "nfd-unreachable",
        r"failed to list \*v1alpha1\.NodeFeature: .*continue parameter is too old",
        "The NFD master reads the NodeFeatures so slowly that the API server's pages expire, as in a very large "
        "cluster. Before 0.19.0 it also removes the labels of the nodes that it has not read.",
        "Upgrade NFD to 0.19.0 or later. Give the master more CPU, and turn off the sources that nothing uses.",
        "failed to list *v1alpha1.NodeFeature: The provided continue parameter is too old to display a list",
        given={"part": "NFD master"},
    ),
    Cause(
        "rbac-denied",
        r"failed to get self pod.*is forbidden",
        "From NFD 0.15.6 and 0.16.2 the worker reads its own pod, and its Role does not allow that, as in an older "
        "chart or operator.",
        "Let the worker's Role get pods, or use the image and the manifests of one release.",
        '"failed to get self pod, cannot inherit ownerReference for NodeFeature" err="pods \\"a\\" is forbidden"',
        DECISIVE,
        given={"part": "NFD worker"},
    ),
    Cause(
        "rbac-denied",
        r"cannot (?P<verb>get|create|update) resource \W{1,3}nodefeatures\W.*in the namespace \W{1,3}(?P<where>[\w-]+)",
        "RBAC does not let the NFD worker {verb} nodefeatures in {where}: its Role or RoleBinding is missing from that "
        "namespace, or lacks the rule. With namespaceOverride, NFD's chart before 0.14.1 puts both in the release's "
        "namespace.",
        "Create the worker's Role and RoleBinding in {where}, or upgrade the chart.",
        'User "a" cannot get resource "nodefeatures" in API group "nfd.k8s-sigs.io" in the namespace "nfd"',
        given={"part": "NFD worker", "image": r":v0\.14\.0|:v0\.1[23]\."},
    ),
    Cause(
        "rbac-denied",
        r"NodeFeature object.*cannot set (blockOwnerDeletion|an ownerRef on a resource)",
        "The admission plugin OwnerReferencesPermissionEnforcement does not let the NFD worker make its pod and "
        "DaemonSet the owners of its NodeFeature. NFD's image and chart allow for it from 0.16.7 and 0.17.1.",
        "Upgrade both. Or let the worker's Role delete nodefeatures, and update the finalizers subresource of pods "
        "and daemonsets.",
        'failed to create NodeFeature object "a": forbidden: cannot set blockOwnerDeletion if an ownerReference',
        DECISIVE,
        given={"part": "NFD worker"},
    ),
    Cause(
        "nfd-image-mismatch",
        r"flag provided but not defined: (?P<flag>-(enable-nodefeature-api|crd-controller|featurerules-controller"
        r"|resource-labels|server|(ca|cert|key)-file|verify-node-name|metrics|grpc-health))(?![\w-])",
        "NFD no longer has the flag {flag}, and an older chart, operator or extraArgs still passes it to the image "
        "({image}). Release 0.17 dropped the flags of the gRPC API, and 0.18 replaced -metrics and -grpc-health "
        "by -port.",
        "Use the chart or operator of the image's release, or remove the pinned image. Take the flag out of extraArgs.",
        "flag provided but not defined: -crd-controller",
        given={"part": "NFD", "image": r":v0\.17\.|:v0\.(1[89]|[2-9]\d)\."},
        patience="medium",
    ),
    Cause(
        "nfd-config-invalid",
        r"^exec \S+ argument list too long",
        "The pod's environment is too large to start the program, most likely because it has variables for each of "
        "the namespace's many Services. NFD's chart turns those off for the master from 0.13.0.",
        "Set enableServiceLinks to false in the pod, or give NFD a namespace of its own.",
        "exec /usr/bin/nfd-master: argument list too long",
        given=_NFD,
    ),
)
