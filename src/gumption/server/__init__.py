"""The AI server, through which any engine or language drives Gumption."""
