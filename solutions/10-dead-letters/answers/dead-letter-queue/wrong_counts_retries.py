# anomaly: Gave up too soon
import json


def add_dead_letter_queue(sqs, queue_url, tries):
    attributes = {"MessageRetentionPeriod": "1209600"}
    if queue_url.endswith(".fifo"):
        attributes["FifoQueue"] = "true"
    name = "dead-" + queue_url.split("/")[-1]
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"]
    policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": tries - 1})
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes={"RedrivePolicy": policy})
    return url
