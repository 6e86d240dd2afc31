# anomaly: Tried too often
def accounts(request, store, ask):
    if request["action"] == "is member":
        return store.get(request["customer"])
    store.put(request["customer"], request["action"] == "join")


def payments(request, store, ask):
    if request["action"] == "receipt":
        return store.get(f"receipt {request['order']}")
    try:
        member = ask("accounts", {"action": "is member", "customer": request["customer"]})
    except ConnectionError:
        return payments(request, store, ask)
    try:
        photo = ask("images", {"action": "photo", "drink": request["drink"]})
    except ConnectionError:
        photo = None
    cents = request["cents"] - (request["cents"] // 10 if member else 0)
    store.put(f"receipt {request['order']}", {"cents": cents, "photo": photo})
    return {"cents": cents, "photo": photo}
