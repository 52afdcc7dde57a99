"""Each team's ResourceQuota, and the proof that it holds."""
