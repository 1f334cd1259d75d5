"""The built-in systems, adapters and metrics, registered like anyone else's."""
