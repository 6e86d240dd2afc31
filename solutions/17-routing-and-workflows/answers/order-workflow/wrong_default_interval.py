# anomaly: Wrong wait
def order_workflow(arns):
    def task(name, then, otherwise="cancelled", result=None):
        return {
            "Type": "Task",
            "Resource": arns[name],
            "ResultPath": result,
            "Retry": [{"ErrorEquals": ["Busy"], "MaxAttempts": 3}],
            "Catch": [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.why", "Next": otherwise}],
            "Next": then,
        }

    states = {
        "reserve": task("reserve", then="charge"),
        "charge": task("charge", then="brew", otherwise="release", result="$.payment"),
        "brew": task("brew", then="served", otherwise="refund"),
        "refund": task("refund", then="release"),
        "release": task("release", then="cancelled"),
        "served": {"Type": "Succeed"},
        "cancelled": {"Type": "Fail", "Error": "OrderCancelled"},
    }
    return {"StartAt": "reserve", "States": states}
