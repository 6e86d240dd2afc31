"""Install the system's packages, and find out what is missing."""
