"""What the user is told of the ratings: in the report, and by each `human` command."""
