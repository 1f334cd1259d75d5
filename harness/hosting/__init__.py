"""Making a system and meeting its needs, in a worker or in this process."""
