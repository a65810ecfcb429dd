"""Tables, maps and figures."""
