# anomaly: Unexpected message
def redrive(sqs, dead_url, queue_url, is_fixed):
    found = sqs.get_queue_attributes(QueueUrl=dead_url, AttributeNames=["All"])["Attributes"]
    sqs.start_message_move_task(SourceArn=found["QueueArn"])
    return int(found["ApproximateNumberOfMessages"])
