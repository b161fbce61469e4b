"""Each section of the page is a function from the evidence to blocks. One that yields nothing is left out."""
