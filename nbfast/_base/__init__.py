"""What every layer uses: checks, messages, limits, threads and text. It knows nothing of neighborhoods."""
