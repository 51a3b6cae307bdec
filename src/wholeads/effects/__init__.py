"""What goes with leading: a trait, a period, or something known of a pair? One test for all."""
