"""What EFM knows of each remote provider without importing its SDK."""

from __future__ import annotations

from typing import NamedTuple


class Service(NamedTuple):
    package: str
    address: str
    address_env: str
    key_envs: tuple[str, ...]
    needs_key: bool
    embedder: str
    """The default embedding model, if there is one."""
    language: str
    """The default language model."""


SERVICES = {
    "anthropic": Service(
        package="anthropic",
        address="https://api.anthropic.com",
        address_env="ANTHROPIC_BASE_URL",
        key_envs=("ANTHROPIC_API_KEY",),
        needs_key=True,
        embedder="",
        language="claude-sonnet-5-6",
    ),
    "gemini": Service(
        package="google-genai",
        address="https://generativelanguage.googleapis.com",
        address_env="GOOGLE_GEMINI_BASE_URL",
        key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        needs_key=True,
        embedder="gemini-embedding-001",
        language="gemini-3.8-flash",
    ),
    "ollama": Service(
        package="ollama",
        address="http://localhost:11434",
        address_env="OLLAMA_HOST",
        key_envs=("OLLAMA_API_KEY",),
        needs_key=False,
        embedder="nomic-embed-text",
        language="llama3.1",
    ),
    "openai": Service(
        package="openai",
        address="https://api.openai.com/v1",
        address_env="OPENAI_BASE_URL",
        key_envs=("OPENAI_API_KEY",),
        needs_key=True,
        embedder="text-embedding-3-small",
        language="gpt-5.4-mini",
    ),
}
