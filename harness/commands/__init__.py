"""What the commands do, as functions for notebooks and scripts. Refusals raise HarnessError."""
