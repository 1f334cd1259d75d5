"""The contract suite: what every plugin must do, built in or not."""
