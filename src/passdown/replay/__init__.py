"""What Passdown would have said, worked out without leaving a trace."""
