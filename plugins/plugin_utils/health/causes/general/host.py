"""What any program says when the host or its image lets it down."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

ROWS = (
    *printed_by(
        "Linux and the C library",
        Cause(
            "container-crash",
            r"FIPS self-?test fail|disabled for FIPS|fatal.{0,120}\bFIPS mode"
            r"|\[digital envelope routines\] unsupported",
            "The image's cryptography fails its self-test or is refused, most likely because the node is in FIPS mode.",
            "Use an image that is built for FIPS, with OpenSSL's HMAC checksum files, or nodes without that mode. "
            "A driver can also be installed on the host.",
            "crypto/fips/fips.c:154: OpenSSL internal error: FATAL FIPS SELFTEST FAILURE",
            GENERIC,
        ),
        Cause(
            "container-crash",
            r"exec (?P<program>/[\w/.-]{1,120}\.(sh|py)): exec format error",
            "The script {program} has no #! line at its very start, or else the image ({image}) is built for another "
            "CPU architecture than the node's ({arch}).",
            "Start the script with a #! line, with no blank line or byte order mark before it. If it has one, use an "
            "image for the node's architecture.",
            "exec /entrypoint.sh: exec format error",
        ),
        Cause(
            "image-incompatible",
            r"exec\b.*: exec format error|caused:? \W?exec format error",
            "The image ({image}) is built for another CPU architecture than the node's ({arch}).",
            "Use a multi-architecture image or tag, or keep the pod off these nodes.",
            "exec /usr/bin/nvidia-device-plugin: exec format error",
        ),
        Cause(
            "image-incompatible",
            r"version \W(?P<glibc>GLIBC(XX)?_[\d.]+)' not found",
            "A program or library needs {glibc}, which is newer than the C library that it runs against (the node "
            "runs {os}).",
            "Use the image variant for the node's OS, such as the toolkit's ubi8 or centos7 tag, or a newer base "
            "image.",
            "/lib64/libc.so.6: version `GLIBC_2.27' not found (required by libnvidia-container.so.1)",
            DECISIVE,
        ),
        Cause(
            "image-incompatible",
            r"(?P<program>[\w.-]{1,80}): error while loading shared libraries: (?P<library>[\w.+-]+)",
            "{program} needs {library}, which is not where it runs.",
            "Install that library, or use the image variant for the node's OS.",
            "trainer: error while loading shared libraries: libseccomp.so.2",
            VAGUE,
            general=True,
        ),
        Cause(
            "image-incompatible",
            r"version \W(?P<glibc>GLIBC_[\d.]+)' not found \(required by (?P<program>(/usr/bin/)?[\w-]+)\)",
            "The image ({image}) is faulty: its own {program} needs {glibc}, which is newer than the C library in it.",
            "Use the image's next release, or the one before.",
            "/lib64/libc.so.6: version `GLIBC_2.32' not found (required by device-plugin)",
            DECISIVE,
            given={"part": "device plugin|discovery|virtual|exporter|NFD|operator"},
        ),
        Cause(
            "image-incompatible",
            r"CPU does not support (?P<level>x86-64-v\d)|CPU ISA level is lower than required",
            "The image needs a later kind of CPU (of level {level}) than the node has.",
            "In a virtual machine, set the CPU type to host.",
            "Fatal glibc error: CPU does not support x86-64-v2",
        ),
        Cause(
            "image-incompatible",
            r"^([EF]\d{4} |time=).*exec: \W{1,3}(?P<program>[\w.-]+)\W{1,3} executable file not found",
            "The container starts, and then needs the program {program}, which its image ({image}) lacks on its PATH.",
            "Use a release or variant of the image that has it. If the pod sets PATH, check that too.",
            'E1023 14:02:51.310871 1 main.go:84] exec: "chroot": executable file not found in $PATH',
            VAGUE,
            general=True,
        ),
        Cause(
            "image-incompatible",
            r"exec: \W{1,3}(?P<program>[\w/.-]+)\W{1,3} (executable file not found|stat \S+ no such file)",
            "The image ({image}) has no {program}: the command is wrong, or was written for another release of the "
            "image.",
            "Use the image that belongs to this release, or correct the command.",
            'exec: "nvidia-validator": executable file not found in $PATH',
            VAGUE,
            general=True,
        ),
        Cause(
            "image-incompatible",
            r"exec: (?P<program>[\w/.-]+): not found|: (?P<program2>[\w/.-]+): command not found",
            "The image ({image}) has no {program} on its PATH.",
            "Install it, or correct the command. For a part of the GPU stack, use the image that belongs to this "
            "release and OS, or turn the feature off.",
            "bash: line 1: exec: nvidia-gds-driver: not found",
            VAGUE,
            given={"exit": "127"},
            general=True,
        ),
        Cause(
            "host-limit",
            r"(inotify|watcher|fsnotify).*(too many open files|no space left on device)",
            "The node has run out of inotify instances or watches.",
            "Raise fs.inotify.max_user_instances and fs.inotify.max_user_watches on the node.",
            "failed to create FS watcher: too many open files",
            DECISIVE,
        ),
        Cause(
            "host-limit",
            r"too many open files",
            "The process has reached its limit of open files or inotify instances.",
            "Raise the container runtime's LimitNOFILE, and fs.inotify.max_user_instances.",
            "accept: too many open files",
            GENERIC,
        ),
        Cause(
            "host-limit",
            r"no space left on device",
            "The disk or volume that the container writes to is full.",
            "Free space, or enlarge the node's disk or the volume.",
            "write /run/nvidia/driver/x: no space left on device",
            general=True,
        ),
        Cause(
            "host-limit",
            r"listen tcp \S*:(?P<port>\d+): bind: address already in use",
            "Port {port} is taken by another process on the node or in the pod.",
            "Stop the other one, or choose another port.",
            "listen tcp :9400: bind: address already in use",
            general=True,
        ),
        Cause(
            "host-path-unusable",
            r"(?<![\w/.-])(?P<path>/[\w/.-]+)\W{0,3}: read-only file system",
            "The container must write {path}, which is read-only (the node runs {os}).",
            "Point the setting at a writable folder, or mount a volume there.",
            "open /etc/containerd/config.toml: read-only file system",
            GENERIC,
            general=True,
        ),
        Cause(
            "host-path-unusable",
            r"(?<![\w/.-])(?P<path>/[\w/.-]+)\W{0,3}: (connect: |bind: )?permission denied"
            r"|Permission denied: '(?P<path2>/[\w/.-]+)",
            "The container may not use {path}: its user lacks the right, or SELinux or AppArmor denies it.",
            "For a host path, run the container privileged or with the SELinux type spc_t. Otherwise make the path "
            "writable for its user.",
            "open /host-sys/class/dmi: permission denied",
            VAGUE,
            general=True,
        ),
        Cause(
            "pod-network-failed",
            r"lookup (?P<host>[\w.-]+)( on \S+)?: .*(no such host|i/o timeout|server misbehaving|connection refused)",
            "The name {host} cannot be resolved from the pod.",
            "Check the name, and the cluster's DNS from this node.",
            "dial tcp: lookup nfd-master on 10.96.0.10:53: no such host",
            GENERIC,
            general=True,
        ),
    ),
)
