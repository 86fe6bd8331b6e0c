"""Stock screens: conditions in the formula language, tested on many companies."""
