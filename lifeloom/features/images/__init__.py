"""Screenshots and photos: reading them, and having the model describe them."""
