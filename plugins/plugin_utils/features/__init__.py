"""What users build on working GPUs. The packages do not import each other."""
