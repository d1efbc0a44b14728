"""Named tuples that kernels take by reference.

numba passes a tuple of arrays as hundreds of scalars, and spells them all out again at every call and assignment.
Passed as one pointer, the same kernels compile in less time.
"""

from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

T = TypeVar("T", bound=type)

_WORD = ir.IntType(64)


def by_reference(named_tuple: T) -> T:
    """Kernels can read its fields and pass it on. They cannot make, unpack or return one."""

    def type_of(value: Any, context: Any) -> Reference:
        fields = {name: extending.typeof_impl(each, context) for name, each in value._asdict().items()}
        return Reference(named_tuple.__name__, fields)

    extending.typeof_impl.register(named_tuple)(type_of)
    return named_tuple


class Reference(types.Type):  # type: ignore[misc]
    """A pointer to the fields, which lie one after another in whole words."""

    def __init__(self, title: str, fields: dict[str, Any]) -> None:
        super().__init__(f"{title}({', '.join(f'{name}: {field}' for name, field in fields.items())})")
        self.fields, self.offsets, self.words = fields, {}, 0
        for name, field in fields.items():
            self.offsets[name] = self.words
            self.words += _words_of(field)


def _words_of(field: Any) -> int:
    if isinstance(field, Reference):
        return field.words
    if isinstance(field, types.Array):
        return 5 + 2 * int(field.ndim)  # its owner, parent, size, item size and data, and then its shape and strides
    if isinstance(field, types.Integer | types.Float | types.Boolean):
        return 1
    raise TypeError(f"a tuple taken by reference holds arrays, numbers and its like, not {field}")


class _Pointer(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, _WORD.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        """Nothing writes to the tuple, and once LLVM knows so, it can keep the fields in registers."""
        if isinstance(value, ir.Argument):
            value.add_attribute("noalias")
            value.add_attribute("captures(none)")
            value.attributes.dereferenceable = 8 * self.fe_type.words
            value.attributes.align = 8
        return value


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.fields.get(name)


def _place_of(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    place = builder.gep(pointer, [_WORD(reference.offsets[name])], inbounds=True)
    return builder.bitcast(place, context.get_value_type(reference.fields[name]).as_pointer())


def _read_field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    place = _place_of(context, builder, reference, pointer, name)
    return (
        builder.bitcast(place, pointer.type) if isinstance(reference.fields[name], Reference) else builder.load(place)
    )


def _unboxed(reference: Reference, named_tuple: Any, caller: Any) -> Any:
    """The fields lie on the stack of the call from Python."""
    pointer = cgutils.alloca_once(caller.builder, _WORD, reference.words)
    return extending.NativeValue(pointer, _write_fields(reference, named_tuple, pointer, caller))


def _write_fields(reference: Reference, named_tuple: Any, pointer: Any, caller: Any) -> Any:
    """Returns whether any could not be read."""
    builder, has_failed = caller.builder, cgutils.false_bit
    for at, (name, field) in enumerate(reference.fields.items()):
        value = caller.pyapi.tuple_getitem(named_tuple, at)
        place = _place_of(caller.context, builder, reference, pointer, name)
        if isinstance(field, Reference):
            failure = _write_fields(field, value, builder.bitcast(place, pointer.type), caller)
        else:
            native = caller.unbox(field, value)
            builder.store(native.value, place)
            failure = native.is_error
        has_failed = builder.or_(has_failed, failure)
    return has_failed


extending.register_model(Reference)(_Pointer)
extending.infer_getattr(_Fields)
extending.lower_getattr_generic(Reference)(_read_field)
extending.unbox(Reference)(_unboxed)
