"""From segment statistics to scores, intervals, tests and slices."""
