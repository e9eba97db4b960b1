"""The words of a Jinja text, from Jinja's own parser.

A word is the name of a variable, a filter, a test or a lookup that the text uses, or one of these:

    hostvars.NAME, ansible_facts.NAME    a plain read of one member; any other use is the bare word
    hostvars:HOST WORD                   the same, of a host whose name is written out
    call:NAME                            a call of a method
    named:GLOB                           variables that are read by a computed name, beside `vars`
    file:GLOB                            a template that is pulled in
    read:GLOB                            any other file that a lookup reads
    password:GLOB                        the file of a `password` lookup
    plugin:KIND NAME                     a lookup, filter, test or action by its full name
    compares:                            a comparison

Text that does not parse gives every identifier in it, which errs towards too many words.
"""

from __future__ import annotations

import functools
import glob
import re
from collections.abc import Mapping
from typing import Any, Callable, Iterator, Sequence

import jinja2
from jinja2 import nodes

FILE, READ, PASSWORD, NAMED = "file:", "read:", "password:", "named:"
OF_HOST, PLUGIN, COMPARES = "hostvars:", "plugin:", "compares:"
AT_HOME, WHOLE_AT_HOME = "home:", "whole:"  # before what a plugin does with its machine
ANYTHING = "*"
UNREADABLE = {"hostvars", "ansible_facts"}  # the words of code that could read anything
BY_NAME = {"vars", "varnames"}
LOOKUP_CALLS = {"lookup", "query", "q"}
FILE_LOOKUPS = {"file", "fileglob", "filetree", "unvault", "lines", "pipe", "ini", "csvfile"}
OWN_LOOKUPS = {"vars", "template", "password", *FILE_LOOKUPS}  # whose terms are understood here
TAKE_FILTER_NAMES = {"map", "select", "reject", "selectattr", "rejectattr"}
PULL_IN = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
# As they stand in a GLOB, for `paths.py` to fill in.
DIRECTORIES = {name: f"<{name}>" for name in ("playbook_dir", "role_path", "inventory_dir")}
PARSER = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])

Parents = Sequence[Any]  # of a node, the nearest first


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def text_in(node: Any) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


@functools.lru_cache(maxsize=1 << 12)
def parsed(text: str) -> Any:
    """None if Jinja refuses it."""
    try:
        return PARSER.parse(text)
    except (jinja2.TemplateError, RecursionError):
        return None


def glob_of(node: Any, fill: Callable[[Any], str | None] = lambda _: None) -> str:
    """The strings that an expression can give. `fill` may know what a part of it stands for."""
    if isinstance(node, nodes.TemplateData):
        return glob.escape(str(node.data))
    if (text := text_in(node)) is not None:
        return glob_of(parsed(text), fill) if is_template(text) else glob.escape(text)
    if isinstance(node, (nodes.Template, nodes.Output, nodes.Concat, nodes.Add)):
        return re.sub(r"\*+", "*", "".join(glob_of(part, fill) for part in node.iter_child_nodes()))
    known = DIRECTORIES.get(node.name) if isinstance(node, nodes.Name) else None
    return known or fill(node) or ANYTHING


def key_of(node: Any, parents: Parents) -> tuple[Any, Parents]:
    """The key by which the nearest parents read one member of `node`, and that member's parents."""
    parent = parents[0] if parents else None
    if isinstance(parent, nodes.Getitem) and parent.node is node:
        return parent.arg, parents
    if isinstance(parent, nodes.Getattr):
        call = parents[1]
        if not (isinstance(call, nodes.Call) and call.node is parent):
            return nodes.Const(parent.attr), parents
        if parent.attr == "get" and call.args:
            return call.args[0], parents[1:]
    if isinstance(parent, nodes.Operand) and parent.op in ("in", "notin"):
        if len(parents[1].ops) == 1:
            return parents[1].expr, parents[1:]
    return None, parents


def member_words(owner: str, keys: Sequence[Any]) -> Iterator[str]:
    name = text_in(keys[0]) if keys else None
    yield owner if name is None or is_template(name) else f"{owner}.{name}"
    if name == "ansible_facts" and owner == "hostvars":
        yield from member_words(name, keys[1:])


def keys_after(node: Any, parents: Parents) -> list[Any]:
    """a, b and c for `node[a].b.get(c)`."""
    key, reader = key_of(node, parents)
    return [] if key is None else [key, *keys_after(reader[0], reader[1:])]


def keys_in(path: Any) -> list[Any]:
    return list(path.items) if isinstance(path, (nodes.List, nodes.Tuple)) else [path]


def by_name(key: Any) -> Iterator[str]:
    name = glob_of(key)
    yield from ("vars", NAMED + name) if ANYTHING in name else [name]


def extracted_keys(node: Any, parents: Parents) -> list[Any]:
    """What `extract(hostvars, KEYS)` reads of a host, or `map(attribute=...)` just after it."""
    call, after = parents[0], parents[1]
    rest = call.args[1:] if call.name == "map" and text_in(call.args[0]) == "extract" else None
    rest = call.args if call.name == "extract" else rest
    if not rest or rest[0] is not node:
        return []
    paths = [*rest[1:], *(option.value for option in call.kwargs if option.key == "morekeys")]
    if paths:
        return keys_in(paths[0])
    if isinstance(after, nodes.Filter) and after.name == "map" and after.node is call:
        names = [text_in(option.value) for option in after.kwargs if option.key == "attribute"]
        return [nodes.Const(part) for name in names if name for part in name.split(".")]
    return []


def hostvars_words(node: Any, parents: Parents) -> Iterator[str]:
    if isinstance(parents[0], nodes.Filter) and parents[0].args:
        yield from member_words("hostvars", extracted_keys(node, parents))
        return
    if getattr(parents[0], "attr", "") == "keys" or getattr(parents[0], "iter", None) is node:
        return  # the names of the inventory
    host, *keys = keys_after(node, parents) or [None]
    if isinstance(parents[0], nodes.Operand) and host is not None:
        return  # whether it is in the inventory
    if (name := text_in(host)) and not is_template(name):
        yield from (f"{OF_HOST}{name} {word}" for word in member_words("hostvars", keys))
    elif not (isinstance(host, nodes.Name) and host.name == "inventory_hostname"):
        yield from member_words("hostvars", keys)
    elif keys and text_in(keys[0]) == "ansible_facts":
        yield from member_words("ansible_facts", keys[1:])
    elif keys:
        yield from by_name(keys[0])


def lookup_words(name: str, terms: Sequence[Any]) -> Iterator[str]:
    if not (name.startswith("ansible.builtin.") or name in OWN_LOOKUPS):
        yield f"{PLUGIN}lookup {name}"
    name = name.rpartition(".")[2]
    yield name
    for term in terms:
        if name == "vars":
            yield from by_name(term)
        elif name in ("template", "password") or name in FILE_LOOKUPS:
            yield {"template": FILE, "password": PASSWORD}.get(name, READ) + glob_of(term)


def own_words(node: Any, parents: Parents) -> Iterator[str]:
    if isinstance(node, nodes.Name) and node.ctx == "load":
        if node.name == "hostvars":
            yield from hostvars_words(node, parents)
        elif node.name == "ansible_facts":
            yield from member_words(node.name, keys_after(node, parents))
        elif node.name == "vars":
            yield from by_name(key_of(node, parents)[0])
        else:
            yield node.name
    elif isinstance(node, (nodes.Filter, nodes.Test)):
        names = [node.name, *map(text_in, node.args if node.name in TAKE_FILTER_NAMES else ())]
        yield from (name.rpartition(".")[2] for name in names if name)
        if "." in node.name:
            yield f"{PLUGIN}{type(node).__name__.lower()} {node.name}"
    elif isinstance(node, nodes.Compare):
        yield COMPARES
    elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        yield f"call:{node.node.attr}"
    elif isinstance(node, nodes.Call) and getattr(node.node, "name", "") in LOOKUP_CALLS:
        if node.args:
            terms = [*node.args[1:], *filter(None, [node.dyn_args])]
            yield from lookup_words(text_in(node.args[0]) or "template", terms)
    elif isinstance(node, nodes.Getattr) and node.attr.startswith("__"):
        yield node.attr
    elif isinstance(node, PULL_IN):
        yield from (FILE + glob_of(name) for name in keys_in(node.template))
    elif is_template(text_in(node)):
        yield from text_words(node.value)


def tree_words(node: Any, parents: Parents, found: set[str]) -> set[str]:
    found.update(own_words(node, parents))
    parents = (node, *parents)
    for child in node.iter_child_nodes():
        tree_words(child, parents, found)
    return found


def identifiers(text: str) -> frozenset[str]:
    words = set(re.findall(r"[A-Za-z_]\w*", text))
    words.update(f"call:{name}" for name in re.findall(r"\.(\w+)\s*\(", text))
    if "vars" in words:
        words.add(NAMED + ANYTHING)
    if words & {"template", "include", "import", "extends"}:
        words.add(FILE + ANYTHING)
    return frozenset(words)


@functools.lru_cache(maxsize=1 << 16)
def text_words(text: str) -> frozenset[str]:
    # Such a header may change Jinja's delimiters.
    tree = None if re.match(r"#jinja2:.*(_string|_prefix)", text) else parsed(text)
    words = identifiers(text) if tree is None else frozenset(tree_words(tree, (), set()))
    # A host's variables that are passed on whole may have any of their facts read.
    return words | UNREADABLE if "hostvars" in words else words


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a nested value. Vaulted values are skipped, not decrypted."""
    if isinstance(value, str):
        yield str.__str__(value)  # without Ansible's marks
    elif isinstance(value, Mapping):
        yield from texts_in([*value.keys(), *value.values()])
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from texts_in(item)


def words_of(value: Any, bare: bool = False) -> set[str]:
    """The words of the Jinja in `value`; `bare` strings are expressions without braces."""
    words: set[str] = set()
    for text in texts_in(value):
        if bare and is_template(text):
            # Its result is evaluated again.
            words |= text_words("{{ " + re.sub(r"\{\{.*?\}\}", "x", text, flags=re.DOTALL) + " }}")
        if is_template(text) or bare:
            words |= text_words(text if is_template(text) else "{{ " + text + " }}")
    return words
