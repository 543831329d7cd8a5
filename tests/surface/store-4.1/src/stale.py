def limit():
    return 300
