"""What agents do, in terms that all harnesses share, and what the trail keeps of it."""
