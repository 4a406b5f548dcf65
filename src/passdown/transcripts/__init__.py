"""The one walk over transcripts: whose each is, who spoke, and what is kept out."""
