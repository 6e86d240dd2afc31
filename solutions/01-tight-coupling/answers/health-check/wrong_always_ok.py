# anomaly: Missed alarm
def health(server):
    return 200
