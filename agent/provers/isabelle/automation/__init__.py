"""What should be tried on a goal. Nothing here is trusted."""
