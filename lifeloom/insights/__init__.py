"""What is due and what matters."""
