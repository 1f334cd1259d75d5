"""What `edgar` adds to the published outline. Each module extends the one of its name a level up."""
