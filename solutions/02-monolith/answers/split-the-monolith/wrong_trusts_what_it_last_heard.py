# anomaly: Wrong result
from concurrent.futures import ThreadPoolExecutor


def accounts(request, store, ask):
    members = set(store.get("members") or [])
    if request["action"] == "list":
        return sorted(members)
    if request["action"] == "join":
        members.add(request["customer"])
    else:
        members.discard(request["customer"])
    store.put("members", sorted(members))


def payments(request, store, ask):
    def fresh_or_last_known(service, question):
        key = (service, str(question))
        for attempt in range(3):
            try:
                store.put(key, ask(service, question))
                break
            except ConnectionError:
                pass
        return store.get(key)

    if request["action"] == "receipt":
        return store.get(request["order"])
    with ThreadPoolExecutor() as pool:
        members, photo = pool.map(
            fresh_or_last_known,
            ["accounts", "images"],
            [{"action": "list"}, {"action": "photo", "drink": request["drink"]}],
        )
    off = request["cents"] // 10 if request["customer"] in (members or []) else 0
    receipt = {"photo": photo, "cents": request["cents"] - off}
    store.put(request["order"], receipt)
    return receipt
