"""Writing requests in each provider's shape, and within its limits."""
