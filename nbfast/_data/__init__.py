"""Frames, arrays and labels to an encoded `Table`."""
