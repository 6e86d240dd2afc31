import hashlib
import json

import boto3


def add_dead_letter_queue(sqs, queue_url, tries):
    resource = boto3.resource("sqs")
    source = resource.Queue(queue_url)
    attributes = {k: v for k, v in source.attributes.items() if k == "FifoQueue"}
    name = hashlib.sha256(queue_url.encode()).hexdigest() + (".fifo" if attributes else "")
    dead = resource.create_queue(QueueName=name, Attributes=attributes)
    dead.set_attributes(Attributes={"MessageRetentionPeriod": "1209600"})
    policy = {"maxReceiveCount": tries, "deadLetterTargetArn": dead.attributes["QueueArn"]}
    source.set_attributes(Attributes={"RedrivePolicy": json.dumps(policy)})
    return dead.url
