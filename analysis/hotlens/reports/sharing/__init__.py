"""A report for people who have neither the trace nor hotlens: Markdown, and a page of HTML."""
