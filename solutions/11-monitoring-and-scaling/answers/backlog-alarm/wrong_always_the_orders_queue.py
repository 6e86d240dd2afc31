# anomaly: Missed alarm
def create_alarm(cloudwatch, queue_name, limit, topic_arn):
    cloudwatch.put_metric_alarm(
        AlarmName="orders-backlog",
        Namespace="AWS/SQS",
        MetricName="ApproximateNumberOfMessagesVisible",
        Dimensions=[{"Name": "QueueName", "Value": "orders"}],
        Statistic="Maximum",
        Period=60,
        EvaluationPeriods=5,
        Threshold=limit,
        ComparisonOperator="GreaterThanThreshold",
        AlarmActions=[topic_arn],
        OKActions=[topic_arn],
    )
