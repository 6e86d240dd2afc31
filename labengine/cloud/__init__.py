"""Runs inside the LocalStack process, and is the only code that imports `localstack`.

Nothing else imports this package; the rest speak to it over HTTP.
"""
