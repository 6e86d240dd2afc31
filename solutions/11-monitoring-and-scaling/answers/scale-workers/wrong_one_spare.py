# anomaly: Wrong capacity
def workers_needed(sqs, queue_url, current, seconds_per_message, acceptable_wait):
    counts = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=["All"])["Attributes"]
    backlog = int(counts["ApproximateNumberOfMessages"])
    backlog += int(counts["ApproximateNumberOfMessagesNotVisible"])
    each = acceptable_wait // seconds_per_message
    needed = backlog // each + 1
    return min(20, max(1, current - 1, needed))
