version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # These are deferred, as Close is.
        - (*github.com/parley-mpi/parley/mpi.Comm).Free
        - (*github.com/parley-mpi/parley/sparse.Matrix).Free
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The generated glue fixes the signatures of the functions that serve C.
      - path: ^capi/
        text: ^mpi[A-Z]
        linters: [unparam]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
