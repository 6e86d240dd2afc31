"""Grade a class with nbgrader: intake, marking, feedback and export."""
