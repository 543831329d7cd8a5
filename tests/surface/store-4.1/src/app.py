def total(lines):
    """Sum first, round once."""
    amount = 0
    for line in lines:
        amount += line.price
    return round(amount, 2)


def refund(order):
    return -total(order.lines)
