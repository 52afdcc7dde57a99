---
# The collection itself comes with the project. This holds what it needs.
version: 3
images:
  base_image:
    name: registry.access.redhat.com/ubi9/ubi:latest
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.18
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: kubernetes.core
        version: ">=6.5.0"  # earlier ones ask for an RPM that UBI lacks
  python: ../requirements.txt
additional_build_steps:
  append_final:
    # Helm, for plain Kubernetes and GKE. OpenShift and GDC do not need it.
    - ARG HELM=helm-v3.19.0-linux-amd64.tar.gz
    - >-
      RUN cd /tmp && curl -fsSLO https://get.helm.sh/$HELM && curl -fsSL https://get.helm.sh/$HELM.sha256sum | sha256sum -c
      && tar -xzf $HELM -C /usr/local/bin --strip-components=1 --wildcards '*/helm' && rm $HELM
