# anomaly: Unexpected message
import json


def filter_orders(sns, subscriptions, limit):
    policies = {
        "bar": {"kind": ["drink"]},
        "kitchen": {"kind": [{"anything-but": "drink"}]},
        "review": {
            "total": [{"numeric": [">=", limit]}],
            "payment": {"method": [{"anything-but": "card"}]},
        },
    }
    for name, policy in policies.items():
        settings = {"FilterPolicyScope": "MessageBody", "FilterPolicy": json.dumps(policy)}
        for setting, value in settings.items():
            sns.set_subscription_attributes(
                SubscriptionArn=subscriptions[name], AttributeName=setting, AttributeValue=value
            )
