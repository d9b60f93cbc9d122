"""What the Pods under way have spent, may spend, and are likely to."""
