version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, nolintlint, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [descripton] # a mistake that the tests make on purpose
    # What each package may import of ours, as docs/architecture.md has it.
    depguard:
      rules:
        leaves:
          files: ["**/schema/*.go", "**/internal/dialect/*.go", "!$test"]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
        lineage:
          files: ["**/lineage/**", "!$test"]
          list-mode: lax
          allow: [github.com/dpctl/dpctl/schema, github.com/dpctl/dpctl/lineage]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
        lint:
          files: ["**/lint/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/dpctl/dpctl/schema, github.com/dpctl/dpctl/lineage]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
        warehouse:
          files: ["**/warehouse/**", "!$test"]
          list-mode: lax
          allow: [github.com/dpctl/dpctl/schema, github.com/dpctl/dpctl/warehouse$, github.com/dpctl/dpctl/internal/dialect]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
        plan:
          files: ["**/plan/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/dpctl/dpctl/schema, github.com/dpctl/dpctl/lineage, github.com/dpctl/dpctl/warehouse$]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
        apply:
          files: ["**/apply/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/dpctl/dpctl/schema, github.com/dpctl/dpctl/plan, github.com/dpctl/dpctl/warehouse$]
          deny: [{ pkg: github.com/dpctl/dpctl/ }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
