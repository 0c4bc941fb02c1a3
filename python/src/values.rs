//! Plain data, to Python and back. The classes of results are those of `mirkit.results`.

use mirkit::model::yaml::{List, Map, Value};
use mirkit::model::{
    Flags, IrName, Keyword, MemoryOperand, MemorySize, MemorySource, Register, StackObject,
};
use mirkit::tools::{Mistakes, Report};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFrozenSet, PyInt, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyTypeInfo};

use crate::errors;

/// No key of MIR nests a tenth as deep, and a list that holds itself must not overflow the stack.
const MAX_DEPTH: usize = 64;

pub type Object = Py<PyAny>;

/// Calls `name` of `mirkit.results`.
pub fn result<'py>(py: Python<'py>, name: &str, fields: impl PyCallArgs<'py>) -> PyResult<Object> {
    static RESULTS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let results = RESULTS.get_or_try_init(py, || py.import("mirkit.results").map(Bound::unbind))?;
    Ok(results.bind(py).getattr(name)?.call1(fields)?.unbind())
}

pub fn diagnostics(py: Python<'_>, mistakes: &Mistakes) -> PyResult<Object> {
    result(py, "_diagnostics", (&mistakes.name, mistakes.to_json().to_string()))
}

pub fn validation(py: Python<'_>, report: &Report) -> PyResult<Object> {
    result(py, "_validation", (&report.text, report.json.to_string()))
}

pub fn iterator<'py, T: IntoPyObject<'py>>(py: Python<'py>, items: Vec<T>) -> PyResult<Object> {
    PyList::new(py, items)?.try_iter()?.into_py_any(py)
}

pub fn tuple<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T>,
) -> PyResult<Object> {
    PyTuple::new(py, Vec::from_iter(items))?.into_py_any(py)
}

pub fn register_set(py: Python<'_>, all: impl Iterator<Item = Register>) -> PyResult<Object> {
    PyFrozenSet::new(py, all.map(|it| it.to_string()))?.into_py_any(py)
}

pub fn keywords<K: Keyword>(py: Python<'_>, flags: Flags<K>) -> PyResult<Object> {
    PyFrozenSet::new(py, flags.iter().map(K::keyword))?.into_py_any(py)
}

/// The items of any iterable but a string, whose letters are never meant.
pub fn items<'py>(iterable: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    match iterable.is_instance_of::<PyString>() {
        true => Err(wrong_type("a list or another iterable", iterable)),
        false => iterable.try_iter()?.collect(),
    }
}

pub fn flags<K: Keyword>(words: &Bound<'_, PyAny>) -> PyResult<Flags<K>> {
    let flag = |word: &Bound<'_, PyAny>| {
        let word: &str = word.extract()?;
        K::from_keyword(word).ok_or_else(|| {
            let known = Vec::from_iter(K::ALL.iter().map(|it| it.keyword())).join(", ");
            errors::value(format!("`{word}` is none of {known}"))
        })
    };
    items(words)?.iter().map(flag).collect()
}

pub fn wrong_type(expected: &str, found: &Bound<'_, PyAny>) -> PyErr {
    let name = found.get_type().name().map(|it| it.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("expected {expected}, not {name}"))
}

pub fn repr<T: PyTypeInfo>(py: Python<'_>, text: PyResult<String>) -> PyResult<String> {
    let name = T::type_object(py).name()?;
    Ok(format!("<{name} {}>", text.unwrap_or_else(|_| "(removed)".into())))
}

/// The name without its sigil, or the number of something that has none.
pub fn ir_name(name: IrName) -> String {
    match name {
        IrName::Named(name) => name.to_string(),
        IrName::Slot(number) => number.to_string(),
        _ => "<badref>".into(),
    }
}

pub fn memory_operand(py: Python<'_>, memory: &MemoryOperand) -> PyResult<Object> {
    let source = memory.source.and_then(|source| match source {
        MemorySource::Value(name) => Some(format!("%ir.{}", ir_name(name))),
        MemorySource::Global(name) => Some(format!("@{}", ir_name(name))),
        other => other.entity().map(|it| it.to_string()),
    });
    let (ty, bits) = match memory.size {
        MemorySize::Type(ty) => (Some(ty.to_string()), ty.bits()),
        MemorySize::Bytes(bytes) => (None, bytes.checked_mul(8)),
        _ => (None, None),
    };
    let fields = (
        (memory.to_string(), memory.access.loads(), memory.access.stores(), ty, bits),
        (source, memory.offset, memory.align, memory.address_space.unwrap_or(0)),
        (keywords(py, memory.flags)?, memory.atomic.map(|it| it.ordering.keyword())),
    );
    result(py, "_memory_operand", fields)
}

pub fn stack_object(py: Python<'_>, it: &StackObject) -> PyResult<Object> {
    let (name, saved) = (it.name.map(|it| it.as_str()), it.callee_saved_register);
    let saved = saved.map(|register| register.to_string());
    let fields = (it.id, name, it.kind.keyword(), it.offset, it.size, it.alignment, saved);
    result(py, "StackObject", fields)
}

/// A copy that cannot be changed, so that no change to it is silently lost.
pub fn from_map(py: Python<'_>, map: &Map) -> PyResult<Object> {
    let members = PyDict::new(py);
    map.members().try_for_each(|it| members.set_item(it.key(), from_yaml(py, it.value())?))?;
    result(py, "_read_only", (members,))
}

fn from_yaml(py: Python<'_>, value: &Value) -> PyResult<Object> {
    match value {
        Value::Bool(truth) => truth.into_py_any(py),
        Value::String(text) => text.as_str().into_py_any(py),
        Value::List(list) => {
            tuple(py, list.iter().map(|it| from_yaml(py, it)).collect::<PyResult<Vec<_>>>()?)
        }
        Value::Map(map) => from_map(py, map),
        number => number.as_int::<i128>().into_py_any(py),
    }
}

pub fn to_yaml(value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_DEPTH {
        Err(errors::value(format!("the value nests more than {MAX_DEPTH} deep")))
    } else if value.is_none() {
        Ok(Value::Null)
    } else if value.is_instance_of::<PyBool>() {
        Ok(Value::Bool(value.extract()?))
    } else if value.is_instance_of::<PyInt>() {
        Ok(value.extract::<i128>()?.into())
    } else if value.is_instance_of::<PyString>() {
        Ok(value.extract::<&str>()?.into())
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        let list = value.try_iter()?.map(|item| to_yaml(&item?, depth + 1));
        list.collect::<PyResult<List>>().map(Value::List)
    } else if value.hasattr("keys")? {
        let member = |key: PyResult<Bound<'_, PyAny>>| {
            let key: String = key?.extract()?;
            value.get_item(&key).and_then(|it| Ok((key, to_yaml(&it, depth + 1)?)))
        };
        value.try_iter()?.map(member).collect::<PyResult<Map>>().map(Value::Map)
    } else {
        Err(wrong_type("None, bool, int, str, a list or a mapping", value))
    }
}
