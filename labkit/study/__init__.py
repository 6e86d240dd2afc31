"""What a learner calls: checks, hints, solutions and progress."""
