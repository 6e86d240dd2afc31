# anomaly: Processed twice
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Thread

SERVICES = ("billing", "stock", "notification")


def build(sns, sqs, topic_arn):
    def new_queue(name, **attributes):
        url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
        reply = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        return url, reply["Attributes"]["QueueArn"]

    urls = {}
    for name in SERVICES:
        _, dead = new_queue(f"{name}-dead", MessageRetentionPeriod=str(14 * 24 * 3600))
        redrive = json.dumps({"deadLetterTargetArn": dead, "maxReceiveCount": 5})
        urls[name], arn = new_queue(name, VisibilityTimeout="120", RedrivePolicy=redrive)
        statement = {
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": arn,
            "Condition": {"ArnEquals": {"aws:SourceArn": topic_arn}},
        }
        policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        sqs.set_queue_attributes(QueueUrl=urls[name], Attributes={"Policy": policy})
        raw = {"RawMessageDelivery": "true"}
        sns.subscribe(TopicArn=topic_arn, Protocol="sqs", Endpoint=arn, Attributes=raw)
    return urls


def serve(sqs, urls, office):
    def attempt(url, handle, message):
        """Whether the message is done. If not, decide when it comes back."""
        try:
            handle(json.loads(message["Body"]))
            return True
        except ValueError:  # waiting won't help
            wait = 0
        except ConnectionError:
            receives = int(message["Attributes"]["ApproximateReceiveCount"])
            wait = min(60 * 2 ** (receives - 1), 300)
        sqs.change_message_visibility(
            QueueUrl=url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=wait
        )
        return False

    def work(url, handle):
        pool = ThreadPoolExecutor(4)
        while True:
            messages = sqs.receive_message(
                QueueUrl=url,
                MaxNumberOfMessages=10,
                WaitTimeSeconds=20,
                MessageSystemAttributeNames=["ApproximateReceiveCount"],
            ).get("Messages", [])
            results = pool.map(lambda message: attempt(url, handle, message), messages)
            done = [
                {"Id": str(n), "ReceiptHandle": messages[n]["ReceiptHandle"]}
                for n, succeeded in enumerate(results)
                if succeeded
            ]
            if done:
                sqs.delete_message_batch(QueueUrl=url, Entries=done)

    def bill(order):
        office.charge(order, key=f"order-{order['order']}")

    Thread(target=work, args=(urls["stock"], office.reserve)).start()
    Thread(target=work, args=(urls["notification"], office.notify)).start()
    work(urls["billing"], bill)
