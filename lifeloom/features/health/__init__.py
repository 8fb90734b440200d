"""Health metrics, activities, logs and the weekly report."""
