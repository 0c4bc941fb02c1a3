//! The tables in the binary, each read when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use super::file::{self, StoredTarget};
use crate::targets::{self, Backend};

pub(super) static COMMON: LazyLock<StoredTarget> = LazyLock::new(|| read(targets::COMMON_TABLES));

pub(super) fn of(backend: &Backend) -> &'static StoredTarget {
    const COUNT: usize = targets::ALL.len();
    static READ: [OnceLock<StoredTarget>; COUNT] = [const { OnceLock::new() }; COUNT];
    let index = targets::ALL.iter().position(|it| it.name == backend.name);
    READ[index.expect("the back end is in the list")].get_or_init(|| read(backend.tables))
}

fn read(bytes: &'static [u8]) -> StoredTarget {
    let target = file::read_built_in(bytes).and_then(|mut targets| targets.pop());
    target.expect("the tables in the binary are whole")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_whole_and_its_architectures_lead_back_to_it() {
        assert_eq!(file::read(targets::COMMON_TABLES).unwrap().len(), 1);
        for backend in targets::ALL {
            let [target] = &file::read(backend.tables).unwrap()[..] else { panic!("one target") };
            assert_eq!(target.name, backend.name);
            for architecture in &target.architectures {
                assert_eq!(Backend::for_architecture(architecture).unwrap().name, target.name);
            }
        }
    }
}
