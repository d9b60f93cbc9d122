"""What is kept of a try, and its way into the ledger."""
