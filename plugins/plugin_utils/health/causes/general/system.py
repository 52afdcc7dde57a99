"""What any program says when the API server refuses it, or cannot be reached."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by
from .admission import UNTRUSTED_WEBHOOK

ROWS = (
    *printed_by(
        "Kubernetes' client libraries",
        Cause(
            "rbac-denied",
            r"User \W{1,3}(?P<user>[\w:.@-]+)\W{1,3} cannot (?P<verb>\w+) resource \W{1,3}(?P<resource>[\w/.-]+)",
            "RBAC does not let {user} {verb} {resource}: its role lacks that rule, or is not bound to it.",
            "Add the rule or the binding, or upgrade: a release's own role can lack it. If the image and its manifests "
            "are of different releases, or another install took over the role, apply this release's RBAC again.",
            'nodes is forbidden: User "system:serviceaccount:nfd:nfd-master" cannot list resource "nodes" in API '
            'group ""',
        ),
        Cause(
            "reconcile-failed",
            r"namespaces \W{1,3}(?P<where>[a-z\d-]{1,63})\W{1,3} not found",
            "The program needs the namespace {where}, which does not exist.",
            "Create that namespace, or correct the setting that names it. Then restart the pod.",
            'namespaces "gpu-operator-resources" not found',
            GENERIC,
            unless=r"creat(ed|ing) (the )?namespace|namespace.{0,70} created",
        ),
        Cause(
            "rbac-denied",
            r"(?P<resource>[\w.-]{1,80}) \S+ is forbidden: cannot set an ownerRef on a resource you can't delete",
            "The API server lets an account change an object's owner only if it may delete the object, and this role "
            "lacks delete on {resource}.",
            "Add that verb, or upgrade to a release that has it.",
            'nodefeatures.nfd.k8s-sigs.io "a" is forbidden: cannot set an ownerRef on a resource you can\'t delete',
        ),
        Cause(
            "request-denied",
            r"(?P<resource>[\w.-]{1,80}) \S+ is forbidden: (?P<why>[^\n\"]{10,})",
            "The API server refuses the program's request for {resource}: {why}.",
            "Lift or meet that rule.",
            'pods "a" is forbidden: unable to create new content in namespace x',
            VAGUE,
        ),
        Cause(
            "rbac-denied",
            r"attempting to grant RBAC permissions not currently held"
            r"(?:[^{]{0,8}\{APIGroups:\S{1,200} Resources:\[\W{1,3}(?P<resource>[\w/]+)[^}]{0,300}?"
            r"Verbs:\[\W{1,3}(?P<verb>\w+))?"
            r"|cannot set blockOwnerDeletion if an ownerReference",
            "The operator's account lacks rights (such as {verb} on {resource}) that it must hold to create its "
            "operands' roles or to own their objects.",
            "Give its ClusterRole the rules that the evidence lists, or the finalizers subresource, or upgrade to a "
            "release that has them.",
            "is attempting to grant RBAC permissions not currently held:",
        ),
        Cause(
            "crd-missing",
            r"no matches for kind \W{1,3}(?P<kind>\w+)\W{1,3} in version \W{1,3}(?P<version>[\w./-]+)"
            r"|could not find the requested resource \((?:\w+) (?P<kind2>[\w.-]+)|failed to (?:list"
            r"|watch) \*?(?P<version2>v\w+)\.(?P<kind3>\w+): the server could not find",
            "The cluster does not serve {kind} (in version {version}): its CRD is not installed, or this Kubernetes "
            "release has removed or does not yet have that version.",
            "Apply the CRDs of the running release, which `helm upgrade` does not do. For a built-in kind, use a "
            "release that supports this Kubernetes version.",
            'no matches for kind "NVIDIADriver" in version "nvidia.com/v1alpha1"',
        ),
        Cause(
            "api-server-unreachable",
            r"https://(?P<address>\[?[\d.:a-f]+\]?:6?443|kubernetes\.default[\w.:]*)\S* .*(i/o timeout"
            r"|no route to host|connection refused|deadline exceeded|handshake timeout|network is unreachable)"
            r"|dial tcp (?P<address2>[\d.]+\.1:443): (i/o timeout|connect)",
            "The pod cannot reach the Kubernetes API server at {address}. Unless that server was down or slow at the "
            "time, the pod network, kube-proxy or a firewall on its node is at fault.",
            "If pods on other nodes reach it, repair the CNI and kube-proxy there, and check NetworkPolicies. With a "
            "proxy, put the service network in NO_PROXY.",
            'Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: i/o timeout',
            GENERIC,
        ),
        Cause(
            "api-server-unreachable",
            r"https://\S+:6?443\S* .*(proxyconnect|\bForbidden$|Proxy Authentication Required)",
            "The pod's requests to the API server go through the HTTP proxy, which refuses them.",
            "Add the service network, and .svc and .cluster.local, to NO_PROXY.",
            'Get "https://10.96.0.1:443/api": proxyconnect tcp: EOF',
        ),
        Cause(
            "crd-missing",
            r"complete list of server APIs: (?P<version>[\w./-]+): (the server could not find|no matches)",
            "The cluster has no CRD of {version}, which this release needs. `helm upgrade` installs no new CRDs.",
            "Apply the CRDs of the running release.",
            "unable to retrieve the complete list of server APIs: nvidia.com/v1alpha1: the server could not find the "
            "requested resource",
            DECISIVE,
        ),
        Cause(
            "api-server-unreachable",
            r"unable to retrieve the complete list of server APIs: (?P<api>[\w./-]++)(?!: (Get |Unauthorized))",
            "API discovery fails, because the aggregated API {api} is down.",
            "Repair or delete that APIService.",
            "unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale",
        ),
        Cause(
            "api-server-unreachable",
            r"unable to load in-cluster configuration",
            "The program does not know the API server's address: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT "
            "is not in its environment.",
            "Check that neither the pod nor its entrypoint clears them, as sudo and env -i do. Or give it a "
            "kubeconfig.",
            "unable to load in-cluster configuration, KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT must be "
            "defined",
        ),
        Cause(
            "rbac-denied",
            r"serviceaccount/(token|ca\.crt): no such file|connection to the server localhost:8080 was refused",
            "The pod has no service account token.",
            "Set automountServiceAccountToken to true.",
            "open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory",
        ),
        Cause(
            "webhook-unreachable",
            r"failed calling webhook \W{1,3}(?P<webhook>[\w.-]+)",
            "The admission webhook {webhook} does not answer, so the API server refuses the request.",
            "Get the webhook's own pod running, and let the control plane reach its port. If its owner was "
            "uninstalled, delete the webhook configuration.",
            'failed calling webhook "mpod.kb.io": connection refused',
            GENERIC,
        ),
        UNTRUSTED_WEBHOOK,
        Cause(
            "request-denied",
            r"admission webhook \W{1,3}(?P<webhook>[\w.-]+)\W{1,3} denied the request: "
            r"(?P<why>[^\n]{1,180}?)(?:\"[,}]|$)",
            "The webhook {webhook} refuses what the controller writes: {why}.",
            "If it names a field, correct that in its source, or upgrade the controller. If it forbids the change as "
            "such, have the webhook's owner exempt the controller's service account.",
            'admission webhook "vworkload.kb.io" denied the request: spec.podSets: too many',
            GENERIC,
        ),
        Cause(
            "webhook-unreachable",
            r"conversion webhook for (?P<kind>[\w./-]+, Kind=\w+) failed",
            "The conversion webhook of {kind} fails, so stored objects of the older version cannot be read.",
            "Correct the CRD's conversion service and caBundle, for the namespace in which the controller runs.",
            "conversion webhook for kueue.x-k8s.io/v1beta1, Kind=Workload failed: connection refused",
        ),
        Cause(
            "reference-missing",
            r"open (?P<path>\S+(?<!serviceaccount)/(tls\.crt|tls\.key|ca\.crt)): no such file",
            "The certificate {path} was never issued or mounted.",
            "Check that its Secret is mounted there. If nothing issues it, install cert-manager, or turn the "
            "controller's own certificate management on.",
            "open /tmp/k8s-webhook-server/serving-certs/tls.crt: no such file or directory",
        ),
        Cause(
            "request-denied",
            r"cannot unmarshal (?P<got>\w+) into Go (?:struct field|value of type) (?P<field>[\w.]+)",
            "A setting has the wrong type: {field} does not take a {got}.",
            "Correct it: values of env entries and labels must be quoted strings. After an upgrade, apply the new "
            "CRDs.",
            "json: cannot unmarshal bool into Go struct field EnvVar.value of type string",
            GENERIC,
        ),
        Cause(
            "api-server-unreachable",
            r"Unable to connect to the server: (?!x509|tls: failed to verify|getting credentials)"
            r"|The connection to the server \S+ was refused",
            "The pod cannot reach the Kubernetes API server from its node.",
            "Repair the CNI and kube-proxy there. With a proxy, put the service network in NO_PROXY.",
            "Unable to connect to the server: Forbidden",
            GENERIC,
        ),
        Cause(
            "certificate-untrusted",
            r"x509: (?P<why>certificate (signed by unknown authority|has expired|is valid for))",
            "A TLS connection fails: {why}.",
            "Give the pod the CA of the server or proxy, or renew the certificate.",
            "tls: x509: certificate signed by unknown authority",
            VAGUE,
            general=True,
        ),
        Cause(
            "rbac-denied",
            r"User \W{1,3}system:serviceaccount:default:(?P<account>[\w.-]+)\W{1,3} "
            r"cannot (?P<verb>\w+) resource \W{1,3}(?P<resource>[\w/.-]+)",
            "The {part} runs in the namespace default, where its account {account} may not {verb} {resource}. "
            "Most likely its role is bound for another namespace, as when a chart is rendered for one and "
            "applied in another.",
            "Render and apply the chart with the same --namespace, or correct the binding's subject.",
            'User "system:serviceaccount:default:gpu-operator" cannot list resource "daemonsets"',
            given={"part": "Operator|NFD|controller"},
        ),
        Cause(
            "host-limit",
            r"Failed to serve \S+: too many open files",
            "The node has run out of inotify instances, so the plugin cannot watch its socket.",
            "Raise fs.inotify.max_user_instances on the node.",
            "Failed to serve gpu.intel.com/i915: too many open files",
        ),
    ),
    *printed_by(
        "Helm",
        Cause(
            "container-crash",
            r"is not a valid chart repository or cannot be reached",
            "Helm cannot read the index of the chart's repository, so this pod does not install the chart.",
            "If the evidence shows a 404, correct the repository's URL, as in the HelmChart's spec.repo, or upgrade "
            "whatever sets it. Otherwise check the pod's DNS, proxy and credentials.",
            'Error: looks like "https://charts.example.com" is not a valid chart repository or cannot be reached',
            given={"image": "helm"},
        ),
    ),
)
