# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: summary
short_description: Hand on each cluster's verdict and findings, also after a failure
description:
  - Publishes the host's latest result as the statistic C(gpuready_result), which AAP gives to a workflow's next node.
    Ansible ignores the statistics of a task that fails, so this task belongs in an C(always) section.
  - In a play of several hosts it also writes C(fleet.html), one page across all of them, in the output folder.
  - It ends the host's run, so the cluster's Lease is released if the run still holds it.
options: {}
author:
  - gpuready maintainers (@gpuready)
attributes:
  check_mode:
    description: It does the same in check mode.
    support: full
  diff_mode:
    description: It changes nothing, so there is no difference to show.
    support: none
"""

EXAMPLES = r"""
- name: Prove the GPUs, and hand on the result either way
  block:
    - name: Prove the GPUs
      ansible.builtin.import_role:
        name: gpuready.cluster.verify
  always:
    - name: Hand on the verdict and findings
      gpuready.cluster.summary:
"""

RETURN = r"""
page:
  description: The path of C(fleet.html).
  returned: when the play has several hosts
  type: str
"""
