"""What rules can count in transcripts: frictions, outcomes and their patterns."""
