"""Compare translation systems on one corpus. Programs and plugins import `harness.api`."""
