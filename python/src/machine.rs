//! The classes `Machine` and `Opcode`.

use std::sync::Arc;

use mirkit::model::Register;
use mirkit::target::machine::{self, ClassId, Holds, PhysReg};
use mirkit::target::tables::{self, NameKind, OpcodeFlag, OperandType};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::errors::{self, guarded};
use crate::operand::RegisterName;
use crate::values::{self, Object};

/// One target in one release of LLVM. `Module.machine` gives a file's, and `mirkit.machine` any.
#[pyclass(module = "mirkit", frozen)]
pub struct Machine(pub Arc<machine::Machine<'static>>);

impl Machine {
    fn register(&self, register: RegisterName) -> PyResult<PhysReg> {
        let name = register.physical()?;
        let lacks = || errors::value(format!("the target has no register `${name}`"));
        guarded(|| self.0.register(&name).ok_or_else(lacks))
    }

    fn class(&self, name: &str) -> PyResult<ClassId> {
        self.0.class(name).ok_or_else(|| errors::value(format!("the target has no class `{name}`")))
    }

    fn name(&self, register: PhysReg) -> String {
        Register::physical(self.0.register_name(register)).to_string()
    }
}

fn certainty(holds: Holds) -> Option<bool> {
    (holds != Holds::Maybe).then_some(holds == Holds::Always)
}

#[pymethods]
impl Machine {
    /// The back end's name, such as `x86`.
    #[getter]
    fn backend(&self) -> &str {
        self.0.tables().name()
    }

    /// The architecture as a triple spells it, such as `x86_64`, unless only the back end is known.
    #[getter]
    fn architecture(&self) -> Option<&str> {
        self.0.architecture()
    }

    /// The CPU, if one is named.
    #[getter]
    fn cpu(&self) -> Option<&str> {
        self.0.cpu()
    }

    /// The major version of its release.
    #[getter]
    fn llvm(&self) -> u8 {
        self.0.llvm().major()
    }

    /// The description of an opcode, or `None` if the target lacks it.
    pub fn opcode(&self, name: &str) -> PyResult<Option<Opcode>> {
        guarded(|| {
            Ok(self.0.opcode(name).map(|it| Opcode { name: name.to_owned(), description: it }))
        })
    }

    /// The name of every opcode of the target.
    fn opcodes(&self) -> PyResult<Vec<&'static str>> {
        guarded(|| Ok(self.0.tables().names(NameKind::Opcode).collect()))
    }

    /// The name of every register class.
    fn classes(&self) -> Vec<&'static str> {
        self.0.classes().map(|it| self.0.class_name(it)).collect()
    }

    /// The registers of a class.
    fn registers(&self, register_class: &str) -> PyResult<Vec<String>> {
        guarded(|| {
            Ok(self.0.members(self.class(register_class)?).map(|it| self.name(it)).collect())
        })
    }

    /// The size of a class's registers in bits, unless that depends on the subtarget.
    fn class_bits(&self, register_class: &str) -> PyResult<Option<u32>> {
        guarded(|| Ok(self.0.class_bits(self.class(register_class)?)))
    }

    /// Whether writing one physical register changes the other.
    fn overlap(&self, one: RegisterName, other: RegisterName) -> PyResult<bool> {
        guarded(|| Ok(self.0.overlap(self.register(one)?, self.register(other)?)))
    }

    /// The parts of a physical register at any depth, by their indices.
    fn sub_registers<'py>(
        &self,
        py: Python<'py>,
        register: RegisterName,
    ) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let parts = self.0.sub_registers(self.register(register)?);
            let parts =
                parts.map(|(index, it)| (self.0.sub_register_index_name(index), self.name(it)));
            parts.into_py_dict(py)
        })
    }

    /// Whether the allocator leaves a register alone. `None` if that depends on the function.
    fn is_reserved(&self, register: RegisterName) -> PyResult<Option<bool>> {
        guarded(|| Ok(certainty(self.0.is_reserved(self.register(register)?))))
    }

    /// Whether the C convention lists a register as callee-saved. `None` if that depends on the system.
    fn is_callee_saved(&self, register: RegisterName) -> PyResult<Option<bool>> {
        guarded(|| Ok(certainty(self.0.is_callee_saved(self.register(register)?))))
    }

    fn __repr__(&self) -> String {
        format!(
            "<Machine {} in LLVM {}>",
            self.architecture().unwrap_or(self.backend()),
            self.llvm()
        )
    }
}

/// What the tables know of an opcode: LLVM's `MCInstrDesc`.
#[pyclass(module = "mirkit", frozen)]
pub struct Opcode {
    /// Its name.
    #[pyo3(get)]
    name: String,
    description: &'static tables::Opcode,
}

fn physicals(py: Python<'_>, names: &[String]) -> PyResult<Object> {
    values::tuple(py, names.iter().map(|it| Register::physical(it).to_string()))
}

/// PyO3 takes a class's methods in one block, so the flags and the rest are declared together.
macro_rules! opcode_methods {
    ($($property:ident: $flag:ident,)*) => {
        #[pymethods]
        impl Opcode {
            /// How many of its first operands are defs.
            #[getter]
            fn def_count(&self) -> usize {
                self.description.defs
            }

            /// Its explicit operands, defs first.
            #[getter]
            fn operands(&self, py: Python<'_>) -> PyResult<Object> {
                let all = self.description.operands.iter().map(|it| operand_info(py, it));
                values::tuple(py, all.collect::<PyResult<Vec<_>>>()?)
            }

            /// The registers that it always writes.
            #[getter]
            fn implicit_defs(&self, py: Python<'_>) -> PyResult<Object> {
                physicals(py, &self.description.implicit_defs)
            }

            /// The registers that it always reads.
            #[getter]
            fn implicit_uses(&self, py: Python<'_>) -> PyResult<Object> {
                physicals(py, &self.description.implicit_uses)
            }

            $(
                #[getter]
                fn $property(&self) -> bool {
                    self.description.is(OpcodeFlag::$flag)
                }
            )*

            fn __repr__(&self) -> String {
                format!("<Opcode {}>", self.name)
            }
        }
    };
}

opcode_methods! {
    may_load: MayLoad,
    may_store: MayStore,
    may_raise_fp_exception: MayRaiseFpException,
    has_side_effects: SideEffects,
    has_delay_slot: HasDelaySlot,
    is_call: Call,
    is_return: Return,
    is_branch: Branch,
    is_indirect_branch: IndirectBranch,
    is_barrier: Barrier,
    is_terminator: Terminator,
    is_phi: Phi,
    is_pseudo: Pseudo,
    is_meta: Meta,
    is_generic: PreIselGeneric,
    is_variadic: Variadic,
    is_commutable: Commutable,
    is_compare: Compare,
    is_select: Select,
    is_move_register: MoveRegister,
    is_move_immediate: MoveImmediate,
    is_rematerializable: Rematerializable,
    is_predicable: Predicable,
    is_convergent: Convergent,
}

fn operand_info(py: Python<'_>, info: &tables::OperandInfo) -> PyResult<Object> {
    let kind = match info.ty {
        OperandType::Immediate | OperandType::GenericImmediate => "immediate",
        OperandType::Register | OperandType::Generic(_) => "register",
        OperandType::Memory => "memory",
        OperandType::PcRelative => "pc-relative",
        OperandType::TargetSpecific => "target",
        _ => "unknown",
    };
    let fields = (kind, info.class.as_deref(), info.tied_to, info.early_clobber, info.predicate);
    values::result(py, "OperandInfo", fields)
}
