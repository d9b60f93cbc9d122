"""The Jobs that prepare a suite, a variant or an image before any attempt starts."""
