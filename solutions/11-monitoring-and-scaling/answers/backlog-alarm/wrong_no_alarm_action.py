# anomaly: Missed alarm
def create_alarm(cloudwatch, queue_name, limit, topic_arn):
    cloudwatch.put_metric_alarm(
        AlarmName=f"{queue_name}-backlog",
        Namespace="AWS/SQS",
        MetricName="ApproximateNumberOfMessagesVisible",
        Dimensions=[{"Name": "QueueName", "Value": queue_name}],
        Statistic="Average",
        Period=60,
        EvaluationPeriods=5,
        ComparisonOperator="GreaterThanThreshold",
        Threshold=limit,
        OKActions=[topic_arn],
    )
