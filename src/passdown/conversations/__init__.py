"""What happens at each moment of an agent's conversation, and who is calling."""
