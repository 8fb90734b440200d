"""The FastAPI gateway: v1 routes and the console."""
