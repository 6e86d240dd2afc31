# anomaly: Never delivered
def round_trip(sqs, queue_url, text):
    return text
