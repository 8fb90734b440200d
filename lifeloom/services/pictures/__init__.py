"""Decoding images, their renditions, and what was seen in each."""
