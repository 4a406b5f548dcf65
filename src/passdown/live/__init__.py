"""What happens at each moment of a live conversation, and who is calling."""
