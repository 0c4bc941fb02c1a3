- id: mirkit-check
  name: mirkit check
  description: Report every mistake in LLVM Machine IR files
  entry: mirkit check --format short
  language: rust
  files: \.mir$
  require_serial: true
- id: mirkit-fmt
  name: mirkit fmt
  description: Put LLVM Machine IR files in llc's layout
  entry: mirkit fmt --write
  language: rust
  files: \.mir$
  require_serial: true
