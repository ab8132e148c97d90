"""A web shop's checkout. It prices an order and splits the bill between friends.

Six extras make 64 different orders, and none of them matters to the two bugs. Try:

    merger check examples/checkout.py:share
    merger check examples/checkout.py --emit-tests test_checkout.py
"""

from dataclasses import dataclass

COUPONS = {"SPRING5": 500, "SPRING10": 1000}


@dataclass
class Extras:
    gift_wrap: bool
    card: bool
    express: bool
    insured: bool
    signed_for: bool
    weekend: bool


def share(extras: Extras, coupon: str, friends: int) -> int:
    """What each of the friends pays, in cents."""
    if friends < 0:
        raise ValueError("friends cannot be negative")
    cents = 4000
    if extras.gift_wrap:
        cents += 300
    if extras.card:
        cents += 150
    if extras.express:
        cents += 900
    if extras.insured:
        cents += 400
    if extras.signed_for:
        cents += 200
    if extras.weekend:
        cents += 700
    if coupon.startswith("SPRING"):
        cents -= COUPONS[coupon]
    return cents // friends
