"""The methods, each behind the one `interface`. `choice` lists them, and picks one from the arguments."""
