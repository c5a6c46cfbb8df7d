"""The text of `rocke/ops.h`, and of the functions that it declares."""

from rocke.data.c_wrappers import Role, Wrapper, wrappers
from rocke.data.ops import OPS, Row

PARAMETERS: dict[Role, str] = {
    "operand": "rocke_value_t {0}",
    "operands": "const rocke_value_t* {0}, size_t {0}_count",
    "type": "const char* {0}",
    "types": "const char* const* {0}, size_t {0}_count",
    "options": "const rocke_attr_t* {0}, size_t {0}_count",
    "bool": "bool {0}",
    "int": "int64_t {0}",
    "float": "double {0}",
    "str": "const char* {0}",
}
CONSTRUCTORS = {"bool": "bool", "int": "int", "float": "float", "str": "string"}
KEYWORDS = {"compl", "template"}


def _identifier(name: str) -> str:
    return f"{name}_" if name in KEYWORDS else name


def _enumerator(row: Row) -> str:
    return "ROCKE_OP_" + row.name.upper().replace(".", "_")


def _prototype(wrapper: Wrapper) -> str:
    """One result is returned. Any other number leaves room to return the status."""
    parameters = [PARAMETERS[role].format(_identifier(name)) for name, role in wrapper.parameters.items()]
    if wrapper.result_count not in (0, 1):
        parameters.append("rocke_value_t* results, size_t room")
    returned = "rocke_value_t" if wrapper.result_count == 1 else "rocke_status_t"
    return f"{returned} {wrapper.name}({', '.join(['rocke_kernel_t* kernel', *parameters])})"


def _body(wrapper: Wrapper) -> str:
    def stretches(one: str, many: str) -> str:
        shapes = {one: "{{&{0}, 1}}", many: "{{{0}, {0}_count}}"}
        return ", ".join(shapes[role].format(_identifier(name)) for name, role in parameters if role in shapes)

    parameters = wrapper.parameters.items()
    attributes = [
        f'rocke_attr_string("{name}", "{value}")' if isinstance(value, str) else f'rocke_attr_float("{name}", {value})'
        for name, value in wrapper.attributes.items()
    ]
    attributes += (
        f'rocke_attr_{CONSTRUCTORS[role]}("{name}", {_identifier(name)})'
        for name, role in parameters
        if role in CONSTRUCTORS
    )
    settled = f'const char* result_type = "{wrapper.result_type}"; ' if wrapper.result_type else ""
    types = "{&result_type, 1}" if settled else stretches("type", "types") or "{}"
    call = (
        f"rocke::build(kernel, {_enumerator(wrapper.row)}, {{{stretches('operand', 'operands')}}}, "
        f"{{{', '.join(attributes)}}}, {stretches('', 'options') or '{}'}, {types}"
    )
    if wrapper.result_count == 1:
        return f"{settled}rocke_value_t made; {call}, &made, 1); return made;"
    return f"return {call}, {'nullptr, 0' if wrapper.result_count == 0 else 'results, room'});"


def header() -> str:
    return "\n".join(
        [
            "// Generated from the op table. Include rocke/ir.h, which includes this.",
            "",
            "// A code is never changed or reused.",
            "typedef enum rocke_opcode {",
            *(f"  {_enumerator(row)} = {row.opcode}," for row in OPS.values()),
            "} rocke_opcode_t;",
            *(f"\n// {each.row.name}: {each.row.signature}\nROCKE_API {_prototype(each)};" for each in wrappers()),
            "",
        ]
    )


def source() -> str:
    functions = (f"{_prototype(each)} {{ {_body(each)} }}\n" for each in wrappers())
    return '#include "c_api/building.hpp"\n' + "".join(functions)
