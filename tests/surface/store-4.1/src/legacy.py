# café
def price(text):
    return text.strip("£")
