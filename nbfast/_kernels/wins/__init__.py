"""The pairs behind an AUC. A *win* counts 2 where the positive scores higher, and 1 for a tie."""
