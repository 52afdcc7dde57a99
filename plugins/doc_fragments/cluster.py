# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the actions have in common."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
author:
  - gpuready maintainers (@gpuready)
requirements:
  - The kubernetes.core collection and the C(kubernetes) Python package, on the control node.
attributes:
  check_mode:
    description: Dry-runs every write on the API server, and changes nothing.
    support: full
  diff_mode:
    description: Shows each object before and after, with secrets masked.
    support: full
notes:
  - The action runs on the control node, and reads the host's C(gpuready_*) variables itself.
  - The action rewrites the host's C(report.json), also when it fails.
  - The action publishes a summary as the statistic C(gpuready_result) and the fact C(gpuready_summary).
"""
