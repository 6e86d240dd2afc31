# anomaly: Unwanted change
def health(server):
    try:
        server.take_order("espresso")
    except Exception:
        return 503
    return 200
