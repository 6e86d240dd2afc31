"""Run an answer through scenarios, in processes of its own, and reach a verdict."""
