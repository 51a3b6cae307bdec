"""How large must the next study be? What both halves need to tell power from a pilot."""
