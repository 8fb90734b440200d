"""The console.

Pages only read. To change something, an element names an API call in `data-api` (see
static/actions.js), so the console and the API share one set of rules.
"""
