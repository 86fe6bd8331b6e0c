"""What a company is worth, from sourced figures and labelled assumptions. Start at `Valuer`."""
