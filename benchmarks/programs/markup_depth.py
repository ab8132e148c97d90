# Indents up to 28 characters of nested lists. Only the twelfth level of nesting has no bullet.
# args: --max-length 28
BULLETS = "*-+o*-+o*-+o"


def target(text: str) -> int:
    depth = width = 0
    escaped = in_string = False
    for char in text:
        if escaped:
            escaped = False
        elif char == "\\":
            escaped = True
        elif char == '"':
            in_string = not in_string
        elif in_string:
            width += 1
        elif char == "[":
            depth += 1
            if depth > len(BULLETS):
                return -1
        elif char == "]":
            if depth == 0:
                return -1
            depth -= 1
        elif char == ",":
            width += len(BULLETS[depth]) + depth  # bug: IndexError
    return width
