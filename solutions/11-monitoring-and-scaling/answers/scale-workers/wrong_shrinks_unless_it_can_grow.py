# anomaly: Wrong capacity
import math


def workers_needed(sqs, queue_url, current, seconds_per_message, acceptable_wait):
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    counts = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=names)["Attributes"]
    backlog = sum(int(counts[name]) for name in names)
    needed = math.ceil(backlog * seconds_per_message / acceptable_wait)
    if needed >= current and current < 20:
        return min(needed, 20)
    return max(current - 1, 1)
