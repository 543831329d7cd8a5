"""Expected failures. Each message names the cause and the next step."""


class EfmError(Exception):
    """Something EFM refused or could not do. The command line prints it and exits 1."""


class InvalidError(EfmError):
    """An entry, a source, a setting or another input is not acceptable. Nothing was written."""


class NotTextError(InvalidError, ValueError):
    """A file is neither UTF-8 nor what its BOM declares."""


class NotFoundError(EfmError):
    """There is no such store, entry, draft or plan."""


class StorageError(EfmError):
    """The disk refused a read or a write. Nothing is left half-written."""


class IndexDamagedError(StorageError):
    """The index turned out to be corrupt in the middle of a read, and has been thrown away."""
