from concurrent.futures import ThreadPoolExecutor


def accounts(request, store, ask):
    members = set(store.get("members") or [])
    if request["action"] == "list":
        return sorted(members)
    if request["action"] == "join":
        members.add(str(request["customer"]))
    else:
        members.discard(str(request["customer"]))
    store.put("members", sorted(members))


def payments(request, store, ask):
    def ask_patiently(service, question):
        for attempt in range(3):
            try:
                return ask(service, question)
            except ConnectionError:
                pass

    if request["action"] == "receipt":
        return store.get(str(request["order"]))
    with ThreadPoolExecutor() as pool:
        members, photo = pool.map(
            ask_patiently,
            ["accounts", "images"],
            [{"action": "list"}, {"action": "photo", "drink": request["drink"]}],
        )
    off = request["cents"] // 10 if str(request["customer"]) in (members or []) else 0
    receipt = {"photo": photo, "cents": request["cents"] - off}
    store.put(str(request["order"]), receipt)
    return receipt
