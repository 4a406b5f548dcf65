"""Setting Passdown up, checking it, switching it, and taking it out again."""
