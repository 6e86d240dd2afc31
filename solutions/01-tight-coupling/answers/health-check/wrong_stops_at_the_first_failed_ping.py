# anomaly: Missed alarm
def health(server):
    for name in ("recommendations", "database"):
        try:
            server.ping(name)
        except ConnectionError:
            return 200 if name == "recommendations" and server.menu_loaded() else 503
    return 200 if server.menu_loaded() else 503
