"""Many runs from one command, and their summary."""
