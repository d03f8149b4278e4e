repos:
  # These run the dpctl on your PATH.
  - repo: local
    hooks:
      - id: <% .Prefix %>-fmt
        name: <% .Prefix %> fmt
        entry: dpctl fmt
        args: [<% quote (print "--directory=" .Folder) %>]
        language: system
        files: \.hcl$
        pass_filenames: false
      - id: <% .Prefix %>-lint
        name: <% .Prefix %> lint
        entry: dpctl lint
        args: [<% quote (print "--directory=" .Folder) %>]
        language: system
        always_run: true
        pass_filenames: false
