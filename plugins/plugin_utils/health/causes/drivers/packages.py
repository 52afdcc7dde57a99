"""What apt and dnf say in the driver container."""

from ..phrases import BUILDING
from ..row import DECISIVE, GENERIC, Cause, printed_by

# The last is the wording of apt 3, which uses OpenSSL.
UNTRUSTED = (
    r"Certificate verification failed|Curl error \((60|77)\)|SSL certificate problem"
    r"|SSL connection failed: .*certificate verify failed"
)

ROWS = printed_by(
    "apt and dnf",
    Cause(
        "driver-repository-refused",
        r"Malformed (entry|line|stanza) \d+ in (source )?(list )?(file )?(?P<file>/[\w/.-]+)"
        r"|is not known on line \d+ in source list (?P<file2>/[\w/.-]+)"
        r"|Conflicting values set for option Signed-By|File contains no section headers",
        "A repository file ({file}) in the driver container is malformed, or clashes with the image's own.",
        "Correct the ConfigMap of driver.repoConfig: a .list file takes one-line entries, a .sources file deb822 "
        "stanzas and a .repo file dnf's sections.",
        "E: Malformed entry 1 in list file /etc/apt/sources.list.d/mirror.list (Component)",
        DECISIVE,
    ),
    Cause(
        "driver-repository-refused",
        r"Failed to fetch (?P<url>https?://\S+) +(?P<code>40[13]) ",
        "A package repository or proxy answers {code} for {url}, so it refuses the driver container.",
        "Allow that address on the proxy or firewall, or give the driver a mirror in driver.repoConfig.",
        "E: Failed to fetch http://archive.ubuntu.com/ubuntu/dists/jammy/InRelease  403  Forbidden\n"
        "E: The repository 'http://archive.ubuntu.com/ubuntu jammy InRelease' is not signed.",
        DECISIVE,
        unless=BUILDING,
        also="Failed to fetch",
    ),
    Cause(
        "driver-no-network",
        r"(?:Temporary failure resolving|Could not resolve(?: host:)?) '?(?!mirrorlist\.centos)"
        r"(?P<host>[\w-]+\.[\w.-]+)|Temporary failure in name resolution",
        "DNS does not work in the driver container, so it cannot reach its package repositories (such as {host}).",
        "Fix the cluster's DNS and the pod network on this node. Behind a proxy, set HTTPS_PROXY in driver.env; with "
        "no internet, point driver.repoConfig at a mirror.",
        "Temporary failure resolving 'archive.ubuntu.com'",
        DECISIVE,
        unless="Compiling NVIDIA|Proceeding with Linux kernel",
    ),
    Cause(
        "driver-no-network",
        r"(?:Could not|Unable to|Failed to|Cannot initiate the) connect(?:ion)? to (?P<host>[\w-]+\.[\w.-]+)"
        r"|Curl error \((7|28)\)|Failed to fetch.*(?<!SSL )Connection (failed|timed out)",
        "The driver container's connections to its package repositories (such as {host}) are blocked, as behind a "
        "proxy or firewall.",
        "Set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in driver.env, or point driver.repoConfig at a mirror. A "
        "precompiled driver needs no repository.",
        "Could not connect to archive.ubuntu.com:80 (185.125.190.36), connection timed out",
        DECISIVE,
        unless="Compiling NVIDIA|Proceeding with Linux kernel",
    ),
    Cause(
        "driver-repository-refused",
        r"NO_PUBKEY (?P<key>\w+)|EXPKEYSIG|GPG check FAILED|repository '.*' is (not|no longer) signed",
        "A package repository cannot be verified. Most likely it has rotated its key, and the driver image does not "
        "have the current signing key (it needs {key}). Otherwise a mirror is unsigned, or has a key of its own.",
        "For a public repository, use a newer driver image, or pull the rebuilt one of the same tag with "
        "imagePullPolicy Always. For a mirror, supply its key through driver.repoConfig.",
        "GPG error: the public key is not available: NO_PUBKEY A4B469963BF863CC",
        DECISIVE,
        unless="Compiling NVIDIA",
    ),
    Cause(
        "driver-entitlement",
        r"(Unable to find a match|No match for argument):? (?P<package>elfutils[\w-]*)|(Unknown repo"
        r"|No matching repo to modify):? '?(rhel|rhocp)-|Failed to synchronize cache for repo 'rhel",
        "The driver container cannot use RHEL's repositories (for {package}), because no RHEL entitlement "
        "that covers them reaches it.",
        "On OpenShift, use a GPU Operator that builds with the Driver Toolkit, or add a cluster-wide entitlement. On "
        "RHEL, subscribe the node.",
        "Error: Unable to find a match: elfutils-libelf-devel.x86_64",
        against={"repo_config": r"\w"},
    ),
    Cause(
        "driver-repository-refused",
        r"Unable to fetch some archives",
        "The driver image installs from stale package lists, and the mirror has dropped those versions.",
        "Use a newer build of the image, which runs apt-get update first.",
        "404  Not Found\nE: Unable to fetch some archives, maybe run apt-get update",
        also=r"404 +Not Found",
    ),
    Cause(
        "driver-repository-refused",
        r"(?:Unable to locate package|Unable to find a match:|No package) (?!linux-|kernel-)(?P<package>[\w.+-]+)",
        "The driver container's repositories do not have {package}.",
        "Give it a repository or mirror that does, in driver.repoConfig, or use the driver image for the node's OS "
        "release.",
        "Error: Unable to find a match: gcc-8.5.0",
        GENERIC,
    ),
    Cause(
        "driver-repository-refused",
        r"Release file .* is (not valid yet|expired)|Hash Sum mismatch|File has unexpected size",
        "A repository's index is out of date or inconsistent, or the node's clock is wrong.",
        "Check the clock, and the mirror or caching proxy.",
        "E: Release file for http://a/InRelease is not valid yet",
        DECISIVE,
        unless="Compiling NVIDIA",
    ),
    Cause(
        "driver-repository-refused",
        UNTRUSTED,
        "The driver container does not trust the certificate of a package repository, or of a proxy that inspects TLS.",
        "Put that CA in a ConfigMap, and name it in driver.certConfig.",
        "W: Failed to fetch https://a.org/InRelease  SSL connection failed: error:0A000086:SSL routines::certificate "
        "verify failed / Success",
        DECISIVE,
    ),
    Cause(
        "driver-repository-refused",
        r"mirrorlist\.centos\.org|No URLs in mirrorlist|no longer has a Release file",
        "A package repository of the driver image has gone, most likely because it was retired when its distribution "
        "reached end of life.",
        "Point driver.repoConfig at the distribution's archive, such as vault.centos.org, or move to a supported OS.",
        "Cannot prepare internal mirrorlist: No URLs in mirrorlist",
        DECISIVE,
    ),
    Cause(
        "driver-repository-refused",
        r"Status code: (?P<code>40[134]) for (?P<url>https?://\S+)",
        "A package repository answers {code} for {url}. With 404 it does not have the node's release. Otherwise the "
        "subscription does not cover it, or a mirror or proxy refuses the container.",
        "Give the driver a repository that has the release and lets it in, in driver.repoConfig. For Red Hat's own, "
        "renew the entitlement.",
        "Status code: 404 for https://cdn.redhat.com/content/eus/rhel8/8.5/repomd.xml",
    ),
    Cause(
        "driver-repository-refused",
        r"repository '(?P<url>[^']+)' does not have a Release file",
        "There is no index at {url}: the release has reached its end of life and moved to an archive, or a mirror "
        "does not carry it.",
        "Point driver.repoConfig at a repository that has this release, or move to a supported OS.",
        "E: The repository 'http://mirror/ubuntu noble Release' does not have a Release file.",
    ),
    Cause(
        "driver-no-network",
        r"407 +Proxy Auth|Received HTTP code 407 from proxy|CONNECT tunnel failed, response 407",
        "The proxy asks the driver container to log in, and gets no credentials or wrong ones.",
        "Write them into the proxy's URL, percent-encoded, in both the upper and the lower case variables.",
        "407  Proxy Authentication Required\nE: The repository 'http://a InRelease' is not signed.",
        DECISIVE,
        also=r"Failed to (fetch|download)|not signed",
        unless=BUILDING,
    ),
    Cause(
        "driver-repository-refused",
        r"Release file .* is not valid yet \(invalid for another (?P<lag>[\w ]+)\)",
        "The node's clock is behind, by at least {lag}, so apt takes the repository's index to be from the future.",
        "Set the node's clock, and turn on NTP. In a virtual machine, check the hypervisor's clock too.",
        "E: Release file for http://a/InRelease is not valid yet (invalid for another 5h 2min).",
        DECISIVE,
        also="Release file",
        unless=BUILDING,
    ),
)
