"""Ways to perturb a spoof so that it passes."""
