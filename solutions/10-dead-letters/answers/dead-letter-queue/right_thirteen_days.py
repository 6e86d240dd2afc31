import json
import uuid


def add_dead_letter_queue(sqs, queue_url, tries):
    attributes = {"MessageRetentionPeriod": "1123200"}
    if queue_url.endswith(".fifo"):
        attributes["FifoQueue"] = "true"
    name = uuid.uuid4().hex + (".fifo" if "FifoQueue" in attributes else "")
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"]
    policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": str(tries)})
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes={"RedrivePolicy": policy})
    return url
