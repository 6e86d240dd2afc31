# anomaly: Wrong capacity
import math


def workers_needed(sqs, queue_url, current, seconds_per_message, acceptable_wait):
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    counts = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=names)["Attributes"]
    backlog = sum(int(counts[name]) for name in names)
    if backlog == 0:
        return 1
    needed = math.ceil(backlog * seconds_per_message / acceptable_wait)
    return min(max(needed, current - 1), 20)
