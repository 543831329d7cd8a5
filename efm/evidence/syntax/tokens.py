"""A file's tokens, with the lines that they are on and the blocks that they are in."""

from __future__ import annotations

from bisect import bisect_left, bisect_right


class Tokens:
    """`texts[i]` starts on line `lines[i]`. Comment tokens begin with `#` and have more after it."""

    def __init__(self, *, keyed: bool = False) -> None:
        self.keyed = keyed
        self.texts: list[str] = []
        self.lines: list[int] = []
        self.ends: dict[int, int] = {}
        """For a token followed by dropped ones on later lines, the last such line."""
        self.columns: dict[int, int] = {}
        """The indentation of each line that starts a statement, in dialects where that has meaning."""
        self.one_liners: set[int] = set()
        """Those among them that hold their own body, such as `if done: return`."""
        self.continued: set[int] = set()
        """Lines that begin inside a string or a comment or, in Python, inside a statement."""
        self.comments: set[int] = set()
        """Lines that start with a comment, or inside one."""
        self.items: set[int] = set()
        """Lines that end with the comma after an item in brackets."""

    def between(self, first: int, last: int) -> tuple[int, int]:
        """The slice of tokens on these lines. A last comma only says that another item follows."""
        start, stop = bisect_left(self.lines, first), bisect_right(self.lines, last)
        return start, stop - (stop - start > 1 and self.is_separator(stop - 1))

    def is_separator(self, index: int) -> bool:
        """Whether this is a comma that ends its line and has an item after it."""
        lines = self.lines
        return (
            index + 1 < len(lines)
            and self.texts[index] == ","
            and lines[index] in self.items
            and lines[index + 1] > lines[index]
        )

    def place(self, start: int, stop: int) -> tuple[int, int]:
        """The first and last line of a slice that is not empty."""
        return self.lines[start], self.ends.get(stop - 1, self.lines[stop - 1])

    def starts_line(self, index: int) -> bool:
        inside = 0 < index < len(self.lines) and self.lines[index - 1] == self.lines[index]
        return not inside or self.is_separator(index)

    def nesting(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Where in the slice blocks close, and how many, whatever the width or base of the indentation."""
        steps, open_columns = [], list[int]()
        for line in range(self.lines[start], self.lines[stop - 1] + 1) if self.columns else ():
            if (column := self.columns.get(line)) is None:
                continue
            closed = len(open_columns) - bisect_right(open_columns, column)
            # In YAML no token says that a block opens, so a sibling counts as closing the one before it.
            closed += self.keyed and column in open_columns
            open_columns[bisect_left(open_columns, column) :] = [column]
            if line in self.one_liners:
                open_columns.append(column + 1)
            if closed:
                steps.append((bisect_left(self.lines, line) - start, closed))
        return steps


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(8))
