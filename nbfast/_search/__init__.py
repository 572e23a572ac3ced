"""What the searches of all methods share: the sizes, the columns that they move, and their result."""
