"""All that users keep: each format, its migrations, and the old names in pickles."""
