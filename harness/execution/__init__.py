"""Running a plugin in a worker process, and answering its requests."""
