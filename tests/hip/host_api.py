"""All that a folder's headers declare of the host API, as a C compiler understands it."""

import re
import subprocess

from elftools.elf.elffile import ELFFile

NAME = r"(?:hip|HIP)\w+"
_HEADERS = ("hip_runtime_api.h", "library_types.h", "hiprtc.h")  # Triton ships no hipRTC
_WRAPPERS = {"DW_TAG_pointer_type": "pointer to", "DW_TAG_const_type": "const", "DW_TAG_array_type": "array of"}


def _cc(folder, text, *flags):
    command = ["cc", "-xc", "-", "-w", "-D__HIP_PLATFORM_AMD__", "-idirafter", folder, *flags]
    includes = "".join(f"#include <hip/{name}>\n" for name in _HEADERS if (folder / "hip" / name).is_file())
    return subprocess.check_output(command, input=includes + text, text=True)


def _attribute(entry, name, default=None):
    found = entry.attributes.get(f"DW_AT_{name}")
    return default if found is None else found.value.decode() if isinstance(found.value, bytes) else found.value


def _inner(entry):
    return entry.get_DIE_from_attribute("DW_AT_type") if "DW_AT_type" in entry.attributes else None


def _described(entry, is_parameter=False):
    """A type without its typedefs. A struct is its members, each with its offset, or else its tag if it is opaque."""
    if entry is None:
        return "void"
    if entry.tag == "DW_TAG_typedef" or (is_parameter and entry.tag == "DW_TAG_const_type"):
        return _described(_inner(entry), is_parameter)
    children = list(entry.iter_children())
    if entry.tag in _WRAPPERS:
        return _WRAPPERS[entry.tag], *(_attribute(each, "upper_bound") for each in children), _described(_inner(entry))
    if entry.tag == "DW_TAG_subroutine_type":
        parameters = [_inner(each) for each in children if each.tag == "DW_TAG_formal_parameter"]
        return _described(_inner(entry)), *(_described(each, is_parameter=True) for each in parameters)
    if entry.tag == "DW_TAG_enumeration_type":
        return "the enum of", min(_attribute(each, "name") for each in children)
    return {
        _attribute(each, "name"): (
            _attribute(each, "data_member_location", 0),
            _attribute(each, "data_bit_offset"),
            _described(_inner(each)),
        )
        for each in children
    } or _attribute(entry, "name")


def declared(folder, scratch):
    """By name: each constant's value, what each alias stands for, each type's size, and each type and function."""
    definitions = _cc(folder, "", "-E", "-dM")
    macros = re.findall(rf"^#define ({NAME}) (?:[(\d-]|hipHost)", definitions, re.MULTILINE)
    aliases = re.findall(rf"^#define ({NAME}) (?!hipHost)({NAME})$", definitions, re.MULTILINE)
    functions = set(re.findall(rf"\b({NAME}) ?\([^*]", _cc(folder, "", "-E", "-P")))
    text = "".join(f"typedef __typeof__({name}) function_{name};" for name in functions)
    text += "".join(f"enum {{ macro_{name} = (long){name} }};" for name in macros)
    _cc(folder, text, "-c", "-gdwarf-5", "-fno-eliminate-unused-debug-types", "-o", scratch / "api.o")
    facts = dict(aliases)
    with (scratch / "api.o").open("rb") as file:
        for entry in next(ELFFile(file).get_dwarf_info().iter_CUs()).iter_DIEs():
            name = re.sub("^(function|macro)_", "", _attribute(entry, "name", ""))
            if entry.tag == "DW_TAG_enumerator" and re.match(NAME, name):
                facts[name] = _attribute(entry, "const_value")
            elif entry.tag == "DW_TAG_typedef" and re.match(NAME, name):
                facts[name] = _described(entry)
                if size := _attribute(_inner(entry), "byte_size"):
                    facts[f"sizeof {name}"] = size
    return facts
