"""Passes named tuples to kernels by reference.

numba passes a tuple of arrays as hundreds of scalars, and copies them all at every call and assignment. When the tuple
is one pointer instead, there is far less code to compile.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

_WORD = ir.IntType(64)


def register_tuple(named_tuple: type) -> None:
    """Make numba give instances of a class the type `Reference`."""

    def type_of(value: Any, context: Any) -> Reference:
        fields = {name: extending.typeof_impl(field, context) for name, field in value._asdict().items()}
        return Reference(named_tuple.__name__, fields)

    extending.typeof_impl.register(named_tuple)(type_of)


class Reference(types.Type):  # type: ignore[misc]
    """numba's type for a pointer to a tuple's fields, which lie one after another in whole 64-bit words.

    The type's name lists the fields and their types, which the digests in the cache rely on.
    """

    def __init__(self, class_name: str, fields: dict[str, Any]) -> None:
        super().__init__(f"{class_name}({', '.join(f'{name}: {field}' for name, field in fields.items())})")
        self.fields = fields
        self.offsets: dict[str, int] = {}  # in words
        self.n_words = 0
        for name, field in fields.items():
            self.offsets[name] = self.n_words
            self.n_words += _size_in_words(field)


def _size_in_words(field: Any) -> int:
    if isinstance(field, Reference):
        return field.n_words
    if isinstance(field, types.Array):
        return 5 + 2 * int(field.ndim)  # its owner, parent, size, item size and data, and then its shape and strides
    if isinstance(field, types.Integer | types.Float | types.Boolean):
        return 1
    raise TypeError(f"a tuple taken by reference holds arrays, numbers and other such tuples, not {field}")


class _ReferenceModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, _WORD.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        """Tell LLVM that nothing else writes to the tuple, so that it can keep the fields in registers."""
        if isinstance(value, ir.Argument):
            value.add_attribute("noalias")
            value.add_attribute("captures(none)")
            value.attributes.dereferenceable = 8 * self.fe_type.n_words
            value.attributes.align = 8
        return value


class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.fields.get(name)


def _field_address(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    address = builder.gep(pointer, [_WORD(reference.offsets[name])], inbounds=True)
    return builder.bitcast(address, context.get_value_type(reference.fields[name]).as_pointer())


def _read_field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    address = _field_address(context, builder, reference, pointer, name)
    if isinstance(reference.fields[name], Reference):
        return builder.bitcast(address, pointer.type)  # a nested tuple is stored inside the outer one
    return builder.load(address)


def _unbox(reference: Reference, named_tuple: Any, unboxer: Any) -> Any:
    """Generate the code that copies a Python tuple's fields to the stack when Python calls a kernel."""
    pointer = cgutils.alloca_once(unboxer.builder, _WORD, reference.n_words)
    return extending.NativeValue(pointer, _write_fields(reference, named_tuple, pointer, unboxer))


def _write_fields(reference: Reference, named_tuple: Any, pointer: Any, unboxer: Any) -> Any:
    """Generate the code that stores each field. Return its flag for whether any field could not be converted."""
    builder, has_failed = unboxer.builder, cgutils.false_bit
    for index, (name, field) in enumerate(reference.fields.items()):
        value = unboxer.pyapi.tuple_getitem(named_tuple, index)
        address = _field_address(unboxer.context, builder, reference, pointer, name)
        if isinstance(field, Reference):
            failure = _write_fields(field, value, builder.bitcast(address, pointer.type), unboxer)
        else:
            native = unboxer.unbox(field, value)
            builder.store(native.value, address)
            failure = native.is_error
        has_failed = builder.or_(has_failed, failure)
    return has_failed


extending.register_model(Reference)(_ReferenceModel)
extending.infer_getattr(_FieldTypes)
extending.lower_getattr_generic(Reference)(_read_field)
extending.unbox(Reference)(_unbox)
