"""What the user holds, and how it is read from a broker's file."""
