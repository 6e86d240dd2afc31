# anomaly: Unexpected message
import json


def filter_orders(sns, subscriptions, limit):
    P = {
        "bar": {"kind": [{"equals-ignore-case": "drink"}]},
        "kitchen": {"kind": [{"anything-but": "drink"}]},
        "review": {"total": [{"numeric": [">=", limit]}], "payment": {"method": ["cash"]}},
    }
    for n, p in P.items():
        sns.set_subscription_attributes(
            SubscriptionArn=subscriptions[n],
            AttributeName="FilterPolicyScope",
            AttributeValue="MessageBody",
        )
        sns.set_subscription_attributes(
            SubscriptionArn=subscriptions[n],
            AttributeName="FilterPolicy",
            AttributeValue=json.dumps(p),
        )
