"""What a report says of the human judgements."""
