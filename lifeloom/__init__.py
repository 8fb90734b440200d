"""The product's logic, one folder per feature."""
