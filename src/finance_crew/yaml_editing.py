"""Changing some keys of a YAML file that people edit, and keeping its comments and its layout."""

import io
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.tokens import CommentToken
from ruamel.yaml.util import load_yaml_guess_indent
from yaml import safe_dump

from finance_crew.errors import UsageError

_WRITING = threading.Lock()


def edit_block(
    path: Path,
    location: Sequence[str],
    changes: Mapping[str, Any],
    check: Callable[[Path], object],
    start: Path | None = None,
) -> None:
    """Set keys of the block at `location`, which is added if need be. None removes a key.

    The file is replaced only once `check` has read the new one. A new file begins as `start`.
    """
    target = path.resolve()
    scratch, source = target.with_name(f".writing-{target.name}"), start or path
    try:
        with _WRITING:
            before = source.read_bytes().decode() if source.exists() else ""
            target.parent.mkdir(exist_ok=True)
            scratch.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
            try:
                scratch.write_bytes(_edited(before, location, changes).encode())
                check(scratch)
                scratch.replace(target)
            finally:
                scratch.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    except (YAMLError, UnicodeError):
        raise UsageError(f"{path} cannot be changed as it is. Save it as plain UTF-8.") from None
    except UsageError as error:
        problem = str(error).replace(str(scratch), str(path))
        raise UsageError(f"Nothing was saved to {path}. {problem}") from None


def _edited(before: str, location: Sequence[str], changes: Mapping[str, Any]) -> str:
    text = before.removeprefix("\ufeff").replace("\r\n", "\n")
    yaml, output = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    _, indent, offset = load_yaml_guess_indent(text)
    indented = (line for line in text.splitlines() if line[:1] == " " and line.strip()[:1] != "#")
    step = next((len(line) - len(line.lstrip()) for line in indented if line.strip()), 2)
    yaml.indent(step, *((step + 2, step) if offset is None else (max(indent, offset + 2), offset)))
    if (root := yaml.load(text)) is None:  # There may be comments, and nothing for them to hang on.
        root = CommentedMap()
        output.write(text.rstrip() + "\n" * bool(text.strip()))
    block = root
    for depth, name in enumerate(location):
        key = next((key for key in block if str(key) == name), name)
        if block.get(key) is None:
            new: Any = {key: value for key, value in changes.items() if value is not None}
            for inner in reversed(location[depth + 1 :]):
                new = {inner: new}
            if block is root and block and key not in block:
                _put_below(block, _last_key(block), "\n")
                block[key] = _as_node(new)
            else:
                _set(block, key, new)
            break
        block = block[key]
    else:
        if _is_shared(block) or any(_is_shared(block.get(key)) for key in changes):
            raise UsageError("It shares this part with another (& or <<), so edit it by hand.")
        # Removals come last, so that a block is not empty while comments hang on it.
        for key, value in sorted(changes.items(), key=lambda change: change[1] is None):
            if value is not None:
                _set(block, key, value)
            elif key in block:
                _remove(block, key)
    yaml.dump(root, output)
    after = output.getvalue().replace("\n", "\r\n" if "\r\n" in before else "\n")
    return "\ufeff" * before.startswith("\ufeff") + after


# ruamel.yaml hangs the comments below a value on that value, though they are about what follows.
# So they are taken off before a value is changed, and hung on whatever then stands above them.


def _set(block: Any, key: Any, value: Any) -> None:
    is_new = key not in (block if isinstance(block, dict) else range(len(block)))
    below = _take_below(block, _last_key(block) if is_new else key) if block else ""
    if not is_new and isinstance(old := block[key], list):
        _set_items(old, value if isinstance(value, list) else [value])
    elif is_new and isinstance(block, list):
        block.append(_as_node(value))
    else:
        block[key] = _as_node(value)
    _put_below(block, key, below)


def _set_items(old: Any, new: list[Any]) -> None:
    """An item that stays keeps its comment, and so does one that is only reworded."""
    for index in reversed(range(len(old))):
        if len(old) > len(new) and old[index] not in new:
            _remove(old, index)
    for index, item in enumerate(new):
        if index < len(old) < len(new) and item not in old and old[index] in new:
            old.insert(index, _as_node(item))
        elif index == len(old) or old[index] != item:
            _set(old, index, item)
    while len(old) > len(new):
        _remove(old, len(old) - 1)


def _remove(block: Any, key: Any) -> None:
    keys = list(block) if isinstance(block, dict) else list(range(len(block)))
    below, place = _take_below(block, key), keys.index(key)
    del block[key]
    if place:
        _put_below(block, keys[place - 1], below)
    elif below:
        above = block.ca.comment = block.ca.comment or [None, None]
        above[1] = above[1] or []
        above[1].append(CommentToken(below, CommentMark(0)))


def _is_shared(node: Any) -> bool:
    """Whether a change to it would show elsewhere too, or be hidden by what it merges."""
    anchor = getattr(node, "anchor", None)
    return bool((anchor and anchor.value) or getattr(node, "merge", None))


def _as_node(value: Any) -> Any:
    """A value that can hold comments, and that our reader, unlike this writer, reads as it is."""
    if isinstance(value, dict):
        return CommentedMap({key: _as_node(inner) for key, inner in value.items()})
    if isinstance(value, list):
        return CommentedSeq(map(_as_node, value))
    # To YAML 1.1 the ticker ON is true.
    is_misread = isinstance(value, str) and safe_dump(value).startswith("'")
    return DoubleQuotedScalarString(value) if is_misread else value


def _last_key(block: Any) -> Any:
    return list(block)[-1] if isinstance(block, dict) else len(block) - 1


def _comments(block: Any, key: Any) -> tuple[list[Any], int]:
    """The list that holds the comment after a value's last line, and its place in that list."""
    inner = block[key]
    if isinstance(inner, CommentedMap | CommentedSeq) and inner and not inner.fa.flow_style():
        return _comments(inner, _last_key(inner))
    return block.ca.items.setdefault(key, [None] * 4), 2 if isinstance(block, dict) else 0


def _take_below(block: Any, key: Any) -> str:
    comments, place = _comments(block, key)
    if not (token := comments[place]):
        return ""
    beside, _, below = str(token.value).partition("\n")
    comments[place] = CommentToken(f"{beside}\n", token.start_mark) if beside else None
    return below


def _put_below(block: Any, key: Any, below: str) -> None:
    if below:
        comments, place = _comments(block, key)
        token = comments[place] = comments[place] or CommentToken("\n", CommentMark(0))
        token.value += below
