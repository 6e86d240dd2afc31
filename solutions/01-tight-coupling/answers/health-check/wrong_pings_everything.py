# anomaly: False alarm
def health(server):
    try:
        server.ping("database")
        server.ping("recommendations")
    except ConnectionError:
        return 503
    return 200 if server.menu_loaded() else 503
