"""The one path for tables: their layout, columns, numbers, names and times."""
