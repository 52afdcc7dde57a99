"""The NVIDIA GPU Operator and what it runs."""
