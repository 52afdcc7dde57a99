# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: converge
short_description: Bring one role's part of a GPU cluster to what the inventory describes
description:
  - Checks the part, writes what differs, and waits until it is ready. The wait also keeps moving whatever
    earlier tasks started with C(gpuready_wait=false).
  - Is skipped, with the reason, where the platform or the inventory has no use for the part.
options:
  role:
    description: The name of the role whose part it is, such as V(machineset), V(nfd) or V(verify).
    type: str
    required: true
  wait_only:
    description:
      - Start nothing. Keep moving what earlier tasks started, and return once this role's own part is ready.
      - If the cluster had a failure before the run, it returns at once, because a later role may hold the fix.
    type: bool
    default: false
extends_documentation_fragment: gpuready.cluster.cluster
"""

EXAMPLES = r"""
- name: Install Node Feature Discovery
  gpuready.cluster.converge:
    role: nfd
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
