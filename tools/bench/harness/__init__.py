"""What `make bench` runs. It needs only Python's standard library."""
