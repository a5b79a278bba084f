"""What agents can find out about their surroundings."""
