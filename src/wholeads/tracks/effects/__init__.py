"""Which animals lead, and when? Traits, periods and what is known of pairs."""
