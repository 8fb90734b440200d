"""The web console: Jinja2 pages, with htmx for the parts that change."""
