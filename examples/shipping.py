"""Works out shipping fees from the orders that examples/make_shop.py stores."""

NEARBY = ("DE", "FR")


def fee(order):
    if order["email"].lower().endswith("@staff.example"):
        return 0
    cents = 490 if order["country"] in NEARBY else 1490
    if order["kilos"] is not None:
        if order["kilos"] > 30:
            cents += 4000
        elif order["kilos"] > 40:
            cents += 9000
    if order["express"]:
        cents *= 2
    if order["cents"] < 0:
        return 0
    if order["returned"] > 0 and order["cents"] >= 50_000:
        kept = order["ordered"] - order["returned"]
        if order["cents"] // kept > 20_000:
            cents += 900
    return cents


def return_rates(connection, where):
    rates = {}
    query = f"SELECT id, ordered, returned FROM orders WHERE {where}"
    for number, ordered, returned in connection.execute(query):
        if returned:
            rates[number] = returned / (ordered - returned)
    return rates
