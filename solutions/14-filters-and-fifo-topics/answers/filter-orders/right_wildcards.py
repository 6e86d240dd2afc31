import json


def filter_orders(sns, subscriptions, limit):
    longer = [{"anything-but": {"wildcard": "drink*"}}, {"wildcard": "drink*drink"}]
    policies = {
        "bar": {"kind": [{"wildcard": "drink"}]},
        "kitchen": {"kind": [{"anything-but": {"suffix": "drink"}}, *longer]},
        "review": {"total": [{"numeric": [">=", limit]}], "payment": {"method": ["cash"]}},
    }
    for name, policy in policies.items():
        settings = {"FilterPolicyScope": "MessageBody", "FilterPolicy": json.dumps(policy)}
        for setting, value in settings.items():
            sns.set_subscription_attributes(
                SubscriptionArn=subscriptions[name], AttributeName=setting, AttributeValue=value
            )
