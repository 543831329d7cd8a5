"""One module for each SDK. Adapters only translate; screening, retries and checks happen above them.

Each has `answer(access, seconds, question) -> str`, and all but Anthropic's have
`embed(access, seconds, model, dimensions, texts, query) -> list[list[float]]`.
Clients are kept, so that a long sync reuses its connection.
"""
