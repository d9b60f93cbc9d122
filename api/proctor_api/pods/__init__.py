"""What the operator and the programs in its Pods agree on."""
