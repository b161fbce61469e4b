"""What `import ganba` offers for attacks."""
