"""The schema of revision 0016, one module for each area. A change goes into a new revision."""
