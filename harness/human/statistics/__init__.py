"""What the ratings of one criterion say about systems, judges and metrics."""
