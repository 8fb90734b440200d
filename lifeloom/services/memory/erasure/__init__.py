"""Strikes a deleted fact or item out of the conversations and notes that repeat it.

Each reply records the events that its model was shown, so only conversations that met the thing
are read.
"""
