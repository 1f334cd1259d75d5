"""What `marker` adds to the published method. Each module extends the one of its name a level up, if there is one."""
