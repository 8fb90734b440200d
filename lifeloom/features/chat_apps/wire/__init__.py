"""Slack's and WeCom's protocols."""
