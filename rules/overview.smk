# This analysis only draws, which the rule figure does for it.
