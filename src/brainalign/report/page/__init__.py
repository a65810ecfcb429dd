"""The parts of report.html. They return plain text and tables, which the template escapes."""
