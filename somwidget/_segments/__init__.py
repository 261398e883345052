"""What `Segments` is built from: names, stability, and the report with its code."""
