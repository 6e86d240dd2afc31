# anomaly: Never delivered
def send_all(sqs, queue_url, bodies):
    waiting, refused = list(dict.fromkeys(bodies)), []
    while waiting:
        batch, room = [], 1_048_576
        while waiting and len(batch) < 10 and len(waiting[0].encode()) <= room:
            room -= len(waiting[0].encode())
            batch.append(waiting.pop(0))
        entries = [{"Id": str(n), "MessageBody": body} for n, body in enumerate(batch)]
        reply = sqs.send_message_batch(QueueUrl=queue_url, Entries=entries)
        for failure in reply.get("Failed", []):
            body = batch[int(failure["Id"])]
            if failure["SenderFault"]:
                refused.append(body)
            else:
                waiting.append(body)
    return refused
