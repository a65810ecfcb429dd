"""All models side by side, and the findings that open the report."""
