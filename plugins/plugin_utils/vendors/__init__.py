"""One package for each maker of GPUs. They do not import each other."""
