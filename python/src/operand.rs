//! `Operand`, and a subclass for each kind. These are values, so equal ones share one object.

use std::collections::hash_map::Entry;

use mirkit::model::{self, Keyword, Name, OperandKind as Kind, RegisterFlag, Symbol};
use pyo3::basic::CompareOp;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyClass};
use rustc_hash::FxHashMap;

use crate::block::Block;
use crate::errors::{self, guarded};
use crate::values::{self, Object, ir_name};

/// The objects that one module has handed out. A walk then makes almost none but its handles.
#[derive(Default)]
pub struct Objects {
    names: FxHashMap<Name, Py<PyString>>,
    registers: FxHashMap<model::Register, Py<PyString>>,
    operands: FxHashMap<model::Operand, Object>,
    /// Kept for its capacity.
    scratch: Vec<Object>,
}

impl Objects {
    /// It is interned, so that comparing it with a literal compares two pointers.
    #[inline]
    pub fn name(&mut self, py: Python<'_>, name: Name) -> Py<PyString> {
        self.names.entry(name).or_insert_with(|| PyString::intern(py, &name).unbind()).clone_ref(py)
    }

    pub fn registers(
        &mut self,
        py: Python<'_>,
        all: impl Iterator<Item = model::Register>,
    ) -> PyResult<Object> {
        let name = |register| match self.registers.entry(register) {
            Entry::Occupied(known) => known.get().clone_ref(py),
            Entry::Vacant(new) => {
                new.insert(PyString::new(py, &register.to_string()).unbind()).clone_ref(py)
            }
        };
        values::tuple(py, all.map(name))
    }

    #[inline]
    pub fn operands<'py>(
        &mut self,
        py: Python<'py>,
        all: &[model::Operand],
    ) -> PyResult<Bound<'py, PyTuple>> {
        self.scratch.clear();
        for operand in all {
            let object = match self.operands.get(operand) {
                Some(known) => known.clone_ref(py),
                None => {
                    self.operands.entry(operand.clone()).or_insert(wrap(py, operand)?).clone_ref(py)
                }
            };
            self.scratch.push(object);
        }
        PyTuple::new(py, self.scratch.drain(..))
    }
}

/// An operand, as a value that cannot be changed. `str` gives its MIR.
///
/// Each kind has a subclass to `match` on. Those of inline assembly and CFI have only this class.
///
/// Two operands are equal if all their parts are. A register also equals its name, whatever its
/// flags, a number its value, and any other operand its text.
#[pyclass(module = "mirkit", frozen, subclass)]
pub struct Operand(model::Operand);

impl Operand {
    /// The string or the number that it equals.
    fn plain<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.0.kind {
            Kind::Register(it) => it.register.to_string().into_bound_py_any(py),
            Kind::Immediate(value) => value.into_bound_py_any(py),
            Kind::Int(it) => integer(py, it)?.into_bound_py_any(py),
            // A NaN has no steady hash.
            Kind::Float(it) if let Some(value) = it.to_f64().filter(|it| !it.is_nan()) => {
                value.into_bound_py_any(py)
            }
            _ => self.__str__()?.into_bound_py_any(py),
        }
    }
}

#[pymethods]
impl Operand {
    /// The operand with this text, as it would be right of an opcode.
    #[staticmethod]
    fn parse(py: Python<'_>, text: &str) -> PyResult<Object> {
        wrap(py, &errors::parsed(py, text)?)
    }

    /// The names in its `target-flags(...)`.
    #[getter]
    fn target_flags(&self, py: Python<'_>) -> PyResult<Object> {
        let name = |flag: &model::TargetFlag| match *flag {
            model::TargetFlag::Named(name) => name.as_str(),
            _ => model::LostFlag::Any.keyword(),
        };
        values::tuple(py, self.0.target_flags().iter().map(name))
    }

    /// The text of its `/* */` comment.
    #[getter]
    fn comment(&self) -> Option<&'static str> {
        self.0.comment()
    }

    fn __eq__<'py>(&self, other: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if let Ok(operand) = other.cast::<Self>() {
            (self.0 == operand.get().0).into_bound_py_any(other.py())
        } else if other.is_instance_of::<Block>() && matches!(self.0.kind, Kind::Block(_)) {
            Err(PyTypeError::new_err(
                "a BlockRef knows no function; compare its number with the Block's",
            ))
        } else {
            self.plain(other.py())?.rich_compare(other, CompareOp::Eq)
        }
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.plain(py)?.hash()
    }

    fn __str__(&self) -> PyResult<String> {
        guarded(|| Ok(self.0.to_string()))
    }

    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        Ok(format!("<{} {}>", slf.get_type().name()?, slf.get().__str__()?))
    }
}

/// A read or a write of a register. `case Register(name)` matches it.
///
/// `Register("killed %3.sub0")` makes one from its text.
#[pyclass(module = "mirkit", frozen, extends = Operand)]
pub struct Register(model::RegisterOperand);

#[pymethods]
impl Register {
    #[classattr]
    fn __match_args__() -> (&'static str,) {
        ("name",)
    }

    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<PyClassInitializer<Self>> {
        let operand: model::Operand = errors::parsed(py, text)?;
        let register = operand.as_register().copied();
        let register = register.ok_or_else(|| errors::value(format!("`{text}` is no register")))?;
        Ok(PyClassInitializer::from(Operand(operand)).add_subclass(Self(register)))
    }

    /// The register with its sigil: `%3`, `$eax` or `$noreg`. Any call that takes a register takes this.
    #[getter]
    fn name(&self) -> String {
        self.0.register.to_string()
    }

    /// Its flags, such as `killed`. `implicit-def` is `implicit` with `def`.
    #[getter]
    fn flags(&self, py: Python<'_>) -> PyResult<Object> {
        values::keywords(py, self.0.flags)
    }

    /// Whether the register is virtual.
    #[getter]
    fn is_virtual(&self) -> bool {
        self.0.register.is_virtual()
    }

    /// Whether the register is physical, which `$noreg` is not.
    #[getter]
    fn is_physical(&self) -> bool {
        matches!(self.0.register, model::Register::Physical(_))
    }

    /// Whether it writes the register.
    #[getter]
    fn is_def(&self) -> bool {
        self.0.is_def()
    }

    /// Whether it is `implicit` or `implicit-def`.
    #[getter]
    fn is_implicit(&self) -> bool {
        self.0.is_implicit()
    }

    /// Whether it is marked `killed`.
    #[getter]
    fn is_killed(&self) -> bool {
        self.0.flags.contains(RegisterFlag::Killed)
    }

    /// Whether it is marked `dead`.
    #[getter]
    fn is_dead(&self) -> bool {
        self.0.flags.contains(RegisterFlag::Dead)
    }

    /// Whether it is marked `undef`.
    #[getter]
    fn is_undef(&self) -> bool {
        self.0.flags.contains(RegisterFlag::Undef)
    }

    /// Its sub-register index, such as `sub_8bit`.
    #[getter]
    fn sub_register(&self) -> Option<&'static str> {
        self.0.sub_register.map(Name::as_str)
    }

    /// The def that it is tied to, where `(tied-def N)` is written.
    #[getter]
    fn tied_def(&self) -> Option<u32> {
        self.0.tied_def()
    }

    /// The same operand with another register, or with other flags.
    ///
    /// Another register does not get the class or the type that is written on this one.
    #[pyo3(signature = (name = None, *, flags = None))]
    fn replace(
        slf: &Bound<'_, Self>,
        name: Option<RegisterName>,
        flags: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Object> {
        let (mut operand, mut new) = (slf.as_super().get().0.clone(), slf.get().0);
        if let Some(RegisterName(name)) = name.filter(|it| it.0 != new.register) {
            (new.register, new.class) = (name, None);
            new.set_ty(None);
        }
        new.flags = flags.map_or(Ok(new.flags), values::flags)?;
        operand.kind = Kind::Register(new);
        wrap(slf.py(), &operand)
    }
}

/// A plain number. `case Immediate(value)` matches it.
#[pyclass(module = "mirkit", frozen, extends = Operand)]
pub struct Immediate {
    /// The number.
    #[pyo3(get)]
    value: i64,
}

#[pymethods]
impl Immediate {
    #[classattr]
    fn __match_args__() -> (&'static str,) {
        ("value",)
    }

    #[new]
    fn new(value: i64) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Operand(value.into())).add_subclass(Self { value })
    }

    fn __index__(&self) -> i64 {
        self.value
    }
}

fn subclass<T: PyClass<BaseType = Operand>>(
    py: Python<'_>,
    operand: &model::Operand,
    fields: T,
) -> PyResult<Object> {
    let base = PyClassInitializer::from(Operand(operand.clone()));
    Ok(Py::new(py, base.add_subclass(fields))?.into_any())
}

/// Declares a subclass for each pattern. Its fields are also what a `case` takes by position.
macro_rules! kinds {
    ($py:ident; $($(#[$doc:meta])* $class:ident: $pattern:pat => { $($field:ident: $value:expr),+ })*) => {
        $(
            $(#[$doc])*
            #[pyclass(module = "mirkit", frozen, extends = Operand, get_all)]
            pub struct $class { $($field: Object),+ }

            #[pymethods]
            impl $class {
                #[classattr]
                fn __match_args__(py: Python<'_>) -> PyResult<Object> {
                    values::tuple(py, [$(stringify!($field)),+])
                }
            }
        )*

        pub fn wrap($py: Python<'_>, operand: &model::Operand) -> PyResult<Object> {
            match operand.kind {
                Kind::Register(register) => subclass($py, operand, Register(register)),
                Kind::Immediate(value) => subclass($py, operand, Immediate { value }),
                $($pattern => {
                    subclass($py, operand, $class { $($field: $value.into_py_any($py)?),+ })
                })*
                _ => Operand(operand.clone()).into_py_any($py),
            }
        }

        pub fn add_classes(module: &Bound<'_, PyModule>) -> PyResult<()> {
            module.add_class::<Operand>()?;
            module.add_class::<Register>()?;
            module.add_class::<Immediate>()?;
            $(module.add_class::<$class>()?;)*
            Ok(())
        }
    };
}

kinds! { py;
    /// `.id0_VALU_DEP_1`: an immediate in the target's words. `name` has no dot.
    Mnemonic: Kind::Mnemonic(name) => { name: name.as_str() }
    /// `i32 7`. `value` is read as signed.
    IntConstant: Kind::Int(it) => { value: integer(py, it)?, bits: it.bits() }
    /// `double 1.0`. `value` is `None` where it is spelt as the bits of another type, as in `0xH3C00`.
    FloatConstant: Kind::Float(it) => { value: it.to_f64(), type_name: it.ty().keyword() }
    /// `%bb.2`. `Function.block` finds the block.
    BlockRef: Kind::Block(it) => { number: it.number }
    /// `%stack.0`
    StackRef: Kind::Stack(it) => { id: it.id }
    /// `%fixed-stack.0`
    FixedStackRef: Kind::FixedStack(id) => { id: id }
    /// `%jump-table.0`
    JumpTableRef: Kind::JumpTable(id) => { id: id }
    /// `%const.0 + 8`
    ConstantRef: Kind::Symbol { symbol: Symbol::Constant(id), offset } => { id: id, offset: offset }
    /// `@g + 8`. `name` has no `@`.
    Global: Kind::Symbol { symbol: Symbol::Global(name), offset } => {
        name: ir_name(name), offset: offset
    }
    /// `&memcpy`, and the text of inline assembly.
    ExternalSymbol: Kind::Symbol { symbol: Symbol::External(name), offset } => {
        name: name.as_str(), offset: offset
    }
    /// `<mcsymbol .Ltmp0>`
    McSymbol: Kind::Symbol { symbol: Symbol::Mc(label), offset } => {
        name: label.name().as_str(), offset: offset
    }
    /// `target-index(amdgpu-constdata-start)`
    TargetIndex: Kind::Symbol { symbol: Symbol::TargetIndex(name), offset } => {
        name: name.map(Name::as_str), offset: offset
    }
    /// `blockaddress(@f, %ir-block.b)`
    BlockAddress: Kind::Symbol { symbol: Symbol::BlockAddress(it), offset } => {
        function: ir_name(it.function()), block: ir_name(it.block()), offset: offset
    }
    /// `%subreg.sub0`
    SubRegisterIndex: Kind::SubRegisterIndex(name) => { name: name.as_str() }
    /// `!7`, or `!DIExpression()`, whose `number` is `None`.
    Metadata: Kind::Metadata(it) => {
        number: if let model::Metadata::Node(number) = it { Some(number) } else { None }
    }
    /// `csr_64`
    RegisterMask: Kind::RegisterMask(name) => { name: name.as_str() }
    /// `CustomRegMask($rbx,$rbp)`
    CustomRegisterMask: Kind::CustomRegisterMask(ref names) => { registers: physicals(py, names)? }
    /// `liveout($eax)`
    LiveOut: Kind::LiveOut(ref names) => { registers: physicals(py, names)? }
    /// `intrinsic(@llvm.trap)`
    Intrinsic: Kind::Intrinsic(name) => { name: name.as_str() }
    /// `intpred(eq)`
    IntPredicate: Kind::IntPredicate(it) => { name: it.keyword() }
    /// `floatpred(oeq)`
    FloatPredicate: Kind::FloatPredicate(it) => { name: it.keyword() }
    /// `shufflemask(0, undef)`, with `None` for `undef`.
    ShuffleMask: Kind::ShuffleMask(ref lanes) => { lanes: values::tuple(py, lanes.iter().copied())? }
    /// `lanemask(0x0000000000000003)`
    LaneMask: Kind::LaneMask(value) => { value: value }
    /// `dbg-instr-ref(1, 0)`
    DebugInstructionRef: Kind::DebugInstructionRef { instruction, operand } => {
        instruction: instruction, operand: operand
    }
}

fn integer(py: Python<'_>, literal: model::IntLiteral) -> PyResult<Object> {
    match literal.to_i128() {
        Some(value) => value.into_py_any(py),
        None => py.get_type::<PyInt>().call1((literal.spelling(),)).map(Bound::unbind),
    }
}

fn physicals(py: Python<'_>, names: &[Name]) -> PyResult<Object> {
    values::tuple(py, names.iter().map(|&it| model::Register::Physical(it).to_string()))
}

/// An argument that is an `Operand`, a number, a `Block` or an operand's text.
pub struct OperandValue(pub model::Operand);

impl<'py> FromPyObject<'_, 'py> for OperandValue {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(if let Ok(operand) = object.cast::<Operand>() {
            operand.get().0.clone()
        } else if let Ok(text) = object.cast::<PyString>() {
            errors::parsed(object.py(), text.to_str()?)?
        } else if let Ok(block) = object.cast::<Block>() {
            block.get().read(object.py(), |it| it[block.get().id].reference().into())?
        } else if object.hasattr("__index__")? {
            object.extract::<i64>()?.into()
        } else {
            return Err(values::wrong_type("an Operand, an int, a Block or text", &object));
        }))
    }
}

/// An argument that is a `Register`, or a register's name with its sigil.
pub struct RegisterName(pub model::Register);

impl RegisterName {
    pub fn physical(self) -> PyResult<Name> {
        match self.0 {
            model::Register::Physical(name) => Ok(name),
            other => Err(errors::value(format!("`{other}` is no physical register"))),
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for RegisterName {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match (object.cast::<PyString>(), object.cast::<Register>()) {
            (Ok(text), _) => errors::parsed(object.py(), text.to_str()?).map(Self),
            (_, Ok(register)) => Ok(Self(register.get().0.register)),
            _ => Err(values::wrong_type("a Register, or a name such as `%3`", &object)),
        }
    }
}
