"""The tests of NVIDIA GPUs, and how their output is judged."""
