"""The statistics of human judgements."""
