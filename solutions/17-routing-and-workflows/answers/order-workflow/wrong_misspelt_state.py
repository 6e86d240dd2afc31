# anomaly: Wrong result
def order_workflow(arns):
    R = [{"ErrorEquals": ["Busy"], "IntervalSeconds": 2, "MaxAttempts": 3}]

    def T(n, nxt, undo=None, path=None):
        t = {"Type": "Task", "Resource": arns[n], "ResultPath": path, "Retry": R, "Next": nxt}
        if undo:
            t["Catch"] = [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.why", "Next": undo}]
        return t

    return {
        "StartAt": "reserve",
        "States": {
            "reserve": T("reserve", "charge"),
            "charge": T("charge", "brew", "release", "$.payment"),
            "brew": T("brew", "ok", "refund"),
            "refund": T("refund", "Release"),
            "release": T("release", "no"),
            "ok": {"Type": "Succeed"},
            "no": {"Type": "Fail"},
        },
    }
