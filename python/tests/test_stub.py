import ast
import importlib.resources
import re

from headrace import _core

PACKAGE = importlib.resources.files("headrace")


def test_the_package_is_marked_as_typed():
    assert (PACKAGE / "py.typed").is_file()


def test_the_stub_has_the_native_members_and_arguments():
    classes = [node for node in ast.parse((PACKAGE / "_core.pyi").read_text()).body if isinstance(node, ast.ClassDef)]
    assert {node.name for node in classes} == {name for name, value in vars(_core).items() if isinstance(value, type)}
    for node in classes:
        native = getattr(_core, node.name)
        members = {member.name: member for member in node.body if isinstance(member, ast.FunctionDef)}
        assert set(members) - {"__init__"} == {name for name in vars(native) if not name.startswith("__")}
        for name, member in members.items():
            if not member.decorator_list:
                arguments = re.findall(r", (\w+): ", getattr(native, name).__doc__)
                assert [argument.arg for argument in member.args.args] == ["self", *arguments]
