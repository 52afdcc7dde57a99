# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: operate
short_description: Run an operation on a whole GPU cluster
description:
  - Does the work of the role of the same name.
  - V(finish) has no role. It waits for whatever earlier tasks have started, and prints the result.
options:
  operation:
    description: The operation, such as V(preflight) or V(render).
    type: str
    required: true
extends_documentation_fragment: gpuready.cluster.cluster
"""

EXAMPLES = r"""
- name: Check the inventory against the cluster
  gpuready.cluster.operate:
    operation: preflight
"""

RETURN = r"""
verdict:
  description: The run's verdict after this task.
  returned: always
  type: str
  choices: [verified, unverified, failed]
report:
  description: The path of C(report.json).
  returned: always
  type: str
"""
