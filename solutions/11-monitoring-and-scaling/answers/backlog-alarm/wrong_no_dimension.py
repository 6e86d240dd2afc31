# anomaly: Missed alarm
def create_alarm(cloudwatch, queue_name, limit, topic_arn):
    cloudwatch.put_metric_alarm(
        AlarmName=queue_name,
        Namespace="AWS/SQS",
        MetricName="ApproximateNumberOfMessagesVisible",
        Statistic="Maximum",
        Period=60,
        EvaluationPeriods=5,
        ComparisonOperator="GreaterThanThreshold",
        Threshold=limit,
        AlarmActions=[topic_arn],
        OKActions=[topic_arn],
    )
