"""What one cell or name says, with no regard to the table around it."""
