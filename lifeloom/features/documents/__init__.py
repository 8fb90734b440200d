"""Text, Markdown and PDF files."""
