"""Steps that take one row at a time: online training and temporal matching."""
