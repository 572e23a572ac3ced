"""What every layer uses: options, messages, limits, workers and text. It knows nothing of neighborhoods."""
