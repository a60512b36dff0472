"""From stored runs to arms, one for each group."""
