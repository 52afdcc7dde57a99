"""What a component stands on: its World, the Platform and Vendor interfaces, the gate, node labels and the record."""
