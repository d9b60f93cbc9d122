"""The model gateway: it holds the key, relays inference requests and meters them."""
