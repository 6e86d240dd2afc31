# anomaly: False alarm
broken = False


def health(server):
    global broken
    try:
        server.ping("database")
    except ConnectionError:
        broken = True
    return 200 if server.menu_loaded() and not broken else 503
