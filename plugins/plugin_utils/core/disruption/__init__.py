"""The gate that every write passes, and the guards that judge each kind of object for it."""
