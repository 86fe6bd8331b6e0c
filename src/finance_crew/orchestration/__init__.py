"""How the crew is declared, routed, reviewed and remembered."""
