# anomaly: Wrong result
def accounts(request, store, ask):
    members, customer = store.get("members") or [], request["customer"]
    if request["action"] == "is member":
        return customer in members
    if request["action"] == "join":
        members.append(customer)
    elif customer in members:
        members.remove(customer)
    store.put("members", members)


def payments(request, store, ask):
    def ask_if_up(service, **question):
        try:
            return ask(service, question)
        except ConnectionError:
            return None

    if request["action"] == "pay":
        cents = request["cents"]
        if ask_if_up("accounts", action="is member", customer=request["customer"]):
            cents -= cents // 10
        photo = ask_if_up("images", action="photo", drink=request["drink"])
        store.put(request["order"], {"cents": cents, "photo": photo})
    return store.get(request["order"])
