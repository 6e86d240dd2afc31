# anomaly: Never delivered
import json


def filter_orders(sns, subscriptions, limit):
    policies = {
        "bar": {"kind": ["drink"]},
        "kitchen": {"kind": [{"anything-but": "drink"}]},
        "review": {
            "kind": ["drink", "food", "cake"],
            "total": [{"numeric": [">=", limit]}],
            "payment": {"method": ["cash"]},
        },
    }
    for name, arn in subscriptions.items():
        for setting, value in [
            ("FilterPolicyScope", "MessageBody"),
            ("FilterPolicy", json.dumps(policies[name])),
        ]:
            sns.set_subscription_attributes(
                SubscriptionArn=arn, AttributeName=setting, AttributeValue=value
            )
