# anomaly: Missed alarm
def health(server):
    try:
        server.ping("database")
    except ConnectionError:
        return 503
    return 200
