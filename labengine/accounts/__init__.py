"""The client's side of the lab: start it, open an account and call its controls."""
