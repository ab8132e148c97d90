"""From syntax trees to typed trees, in which names are resolved and conversions spelled out."""
