"""A sparse table, of which only the cells that are asked for become dense."""
