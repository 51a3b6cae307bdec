"""Result in, matplotlib axes out."""
