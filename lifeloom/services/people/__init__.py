"""Those whom the user corresponds with, and who the user is."""
