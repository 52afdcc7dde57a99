"""Why an image cannot be pulled, other than that it does not exist. The finding keeps its id."""

from ..phrases import NO_SUCH_IMAGE
from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

ROWS = printed_by(
    "containerd, CRI-O and registries",
    Cause(
        "image-pull",
        r"not found|manifest unknown|name unknown|denied|unauthorized|forbidden|Back-off pulling image",
        "The registry gcr.io/kubebuilder has been shut down, and this release of the operator still takes its metrics"
        " sidecar, kube-rbac-proxy, from there.",
        "Upgrade the operator, and first its catalog if OLM offers nothing newer. Until then, set that image to "
        "quay.io/brancz/kube-rbac-proxy, under OLM in the ClusterServiceVersion.",
        "gcr.io/kubebuilder/kube-rbac-proxy:v0.16.0: not found",
        DECISIVE,
        given={"image": r"^gcr\.io/kubebuilder/kube-rbac-proxy"},
    ),
    Cause(
        "image-pull",
        r"no match for platform|no image found in (manifest list|image index) for architecture"
        r"|no matching manifest for",
        "The image is not built for the node's CPU architecture ({arch}).",
        "Use a tag or release that has that architecture.",
        "no match for platform in manifest: not found",
        DECISIVE,
    ),
    Cause(
        "image-pull",
        r"toomanyrequests|429 Too Many Requests|pull rate limit",
        "The registry limits the rate of pulls.",
        "Log in with a pull secret, or use a mirror.",
        "toomanyrequests: You have reached your pull rate limit",
        DECISIVE,
    ),
    Cause(
        "image-pull",
        r"unauthorized|authentication required|access denied|denied:|403 Forbidden|no basic auth|invalid username",
        "The registry refuses the node: the pull secret (the pod has {pull_secrets}) is missing, expired or for "
        "another registry, or the repository does not exist.",
        "Put a valid pull secret in the pod's namespace, and name it in imagePullSecrets.",
        "unauthorized: authentication required",
    ),
    Cause(
        "image-pull",
        r"docker\.io/[\w-]++\.[\w.-]++/",
        "The image's name has two registries: docker.io was put before a name that already had one.",
        "Take the first out of the image's name. A chart's default registry often adds it.",
        "docker.io/quay.io/nfd/node-feature-discovery:v1: 403 Forbidden",
        DECISIVE,
        also=rf"{NO_SUCH_IMAGE}|unauthorized|denied|403 Forbidden",
    ),
    Cause(
        "image-pull",
        r"requested access to the resource is denied|repository does not exist or may require",
        "The repository most likely does not exist any more, or is misspelt: Docker Hub answers that with a denial. "
        "Otherwise it is private, and the pod has no pull secret.",
        "Use an image that exists, or add a pull secret.",
        "denied: requested access to the resource is denied",
        given={"pull_secrets": "none"},
    ),
    Cause(
        "image-pull",
        r"Unable to retrieve some image pull secrets \((?P<name>[^)]+)\)",
        "The pull secret {name} does not exist in the pod's namespace ({namespace}).",
        "Create it there.",
        "Unable to retrieve some image pull secrets (ngc)\n401 Unauthorized",
        DECISIVE,
        also="unauthorized|denied|forbidden|authentication",
    ),
    Cause(
        "image-pull",
        r"x509: certificate has expired or is not yet valid",
        "The certificate of the registry or a proxy has expired, or the node's clock is wrong.",
        "Compare the two times in the evidence. Then renew the certificate, or set the clock.",
        "x509: certificate has expired or is not yet valid: current time",
    ),
    Cause(
        "image-pull",
        r"x509: (certificate is (valid for|not valid for any)|cannot validate certificate for)",
        "The certificate of the registry or a proxy is not for the name or address that the node pulls from.",
        "Pull by a name that the certificate lists, or issue it again with this one as a subject alternative name.",
        "x509: certificate is valid for ingress.local, not registry.example.com",
    ),
    Cause(
        "image-pull",
        r"HTTP response to HTTPS client",
        "The registry speaks plain HTTP, and the node's container runtime expects HTTPS.",
        "Mark the registry as insecure in the runtime's configuration, or give it a certificate.",
        "http: server gave HTTP response to HTTPS client",
    ),
    Cause(
        "image-pull",
        r"x509: ",
        "The node does not trust the registry's certificate, or that of a proxy.",
        "Add the CA to the nodes' container runtime.",
        "x509: certificate signed by unknown authority",
    ),
    Cause(
        "image-pull",
        r"no such host|i/o timeout|connection (refused|reset)|network is unreachable|no route to host"
        r"|handshake timeout",
        "The node cannot reach the registry, as in a disconnected cluster or behind a proxy.",
        "Set the runtime's proxy, or mirror the image. A firewall must also allow the hosts that the registry "
        "redirects to, which the error names. On OpenShift an ImageDigestMirrorSet applies only to digests, "
        "and a tag needs an ImageTagMirrorSet.",
        "dial tcp: lookup nvcr.io: no such host",
    ),
    Cause(
        "image-pull",
        r"context (canceled|deadline exceeded)",
        "The pull is given up because it stalls, as with a slow registry, proxy or disk.",
        "Pull from a nearer mirror, or raise containerd's image_pull_progress_timeout or CRI-O's "
        "pull_progress_timeout. With Docker, raise the kubelet's runtimeRequestTimeout.",
        "rpc error: code = Canceled desc = context canceled",
        GENERIC,
    ),
    Cause(
        "image-pull",
        r"no space left on device",
        "The node's disk is too small for the image, or is full.",
        "Enlarge the disk (under site.yml, raise the pool's disk_gb). Check that the runtime's folder is on it.",
        "failed to extract layer: no space left on device",
        DECISIVE,
    ),
    Cause(
        "image-pull",
        r"InvalidImageName|invalid reference format",
        "The image's name is malformed, as when its repository, image or version is empty.",
        "Set all three.",
        "InvalidImageName: invalid reference format",
    ),
    Cause(
        "image-pull",
        r"short.name (mode is enforcing|resolution enforced|\S+ did not resolve)",
        "CRI-O refuses an image name with no registry.",
        "Write the name in full, such as docker.io/library/NAME.",
        "short name mode is enforcing, but image name returns ambiguous list",
    ),
    Cause(
        "image-pull",
        r"Source image rejected|signature was required",
        "The node's image policy rejects the registry or the image's signature.",
        "Allow the registry, or mirror the signatures too.",
        "Source image rejected: A signature was required, but no signature exists",
    ),
    Cause(
        "image-pull",
        r"Back-off pulling image",
        "The registry's answer is no longer recorded. The node runs other images from that registry, so "
        "most likely this tag or digest is not published there, or has been withdrawn.",
        "Name a tag that the registry has, or move to a release that does.",
        'Back-off pulling image "nvcr.io/nvidia/cuda@sha256:ed72"',
        VAGUE,
        given={"registry_works": "yes"},
    ),
    Cause(
        "image-pull",
        r"402 Payment Required",
        "The registry's account has no subscription that covers this image, as when an NVIDIA AI Enterprise "
        "entitlement has expired.",
        "Renew it, or make the pull secret from a key of the organisation that has it.",
        "unexpected status: 402 Payment Required",
        DECISIVE,
    ),
)
