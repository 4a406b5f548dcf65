"""What people are shown. The terminal and the page print these values, and add none of their own."""
