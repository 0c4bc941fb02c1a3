//! The size of each function in an object file.

use object::{Architecture, BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind};
use rustc_hash::FxHashMap;

pub(super) struct Sizes {
    by_symbol: FxHashMap<String, u64>,
    /// The format puts `_` ahead of a name.
    has_prefix: bool,
}

impl Sizes {
    /// ELF states sizes. In Mach-O and COFF a function reaches up to the next one, less the `nops`
    /// that align that.
    pub(super) fn of(object: &[u8], nops: &[&[u8]]) -> Result<Self, object::Error> {
        let file = object::File::parse(object)?;
        let is_x86_coff =
            file.format() == BinaryFormat::Coff && file.architecture() == Architecture::I386;
        let has_prefix = file.format() == BinaryFormat::MachO || is_x86_coff;
        let (mut by_symbol, mut by_section) =
            (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for symbol in file.symbols().filter(|it| it.kind() == object::SymbolKind::Text) {
            let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name()) else {
                continue;
            };
            match file.format() {
                BinaryFormat::Elf => drop(by_symbol.insert(name.to_owned(), symbol.size())),
                _ => by_section.entry(section).or_default().push((symbol.address(), name)),
            }
        }
        for (section, mut symbols) in by_section {
            let section = file.section_by_index(section)?;
            let (data, start) = (section.data()?, section.address());
            symbols.sort();
            for &(address, name) in symbols.iter().filter(|_| section.kind() == SectionKind::Text) {
                let next = symbols.get(symbols.partition_point(|it| it.0 <= address));
                let end = next.map_or(data.len(), |it| (it.0 - start) as usize);
                let code = data.get((address - start) as usize..end).unwrap_or_default();
                let room = if next.is_some() { section.align().saturating_sub(1) } else { 0 };
                let size = code.len() - padding(code, nops, room as usize);
                by_symbol.insert(name.to_owned(), size as u64);
                // `__stdcall` and its like add the size of the arguments, as in `_f@8` and `@f@8`.
                if let Some((stem, bytes)) = name.rsplit_once('@').filter(|_| is_x86_coff)
                    && bytes.parse::<u32>().is_ok()
                {
                    by_symbol
                        .insert(format!("_{}", stem.get(1..).unwrap_or_default()), size as u64);
                }
            }
        }
        Ok(Self { by_symbol, has_prefix })
    }

    /// `name` is the function's in the IR, where `\01` ahead of it means "exactly so".
    pub(super) fn get(&self, name: &str) -> Option<u64> {
        let prefixed = self.has_prefix.then(|| self.by_symbol.get(&format!("_{name}"))).flatten();
        prefixed.or_else(|| self.by_symbol.get(name.trim_start_matches('\u{1}'))).copied()
    }
}

/// How many bytes at the end of `code` are no-ops, up to `room`. The longest no-op is listed first.
fn padding(code: &[u8], nops: &[&[u8]], room: usize) -> usize {
    let mut length = 0;
    while let Some(nop) = nops
        .iter()
        .find(|it| length + it.len() <= room && code[..code.len() - length].ends_with(it))
    {
        length += nop.len();
    }
    length
}
