"""To-dos and their reminders."""
