"""The crew's tools and the fact-checker, for any client of the Model Context Protocol."""
