"""What runs in attempt Pods and in the Jobs that prepare for them."""
